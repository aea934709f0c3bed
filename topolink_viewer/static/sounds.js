// Sources of sound. Each has a sample `rate`, and `next()` gives its next `pieces` and whether they are the `last`.

import { failure } from "./http.js";

const FILE_RATE = 16_000;
const FILE_STEP_S = 3;
const LIVE_STEP_MS = 700;

export async function recording(blob) {
  const sound = await new OfflineAudioContext(1, 1, FILE_RATE).decodeAudioData(await blob.arrayBuffer()).catch(() => {
    throw failure("this browser cannot read that file as sound");
  });
  const channels = Array.from({ length: sound.numberOfChannels }, (_, index) => sound.getChannelData(index));
  const peaks = channels.map((channel) => channel.reduce((peak, value) => Math.max(peak, Math.abs(value)), 1e-30));
  const peak = Math.max(...peaks);
  const samples = channels[peaks.indexOf(peak)].map((value) => value / peak);
  let end = 0;
  return {
    rate: FILE_RATE,
    next: () => ({ pieces: [samples.subarray(end, (end += FILE_STEP_S * FILE_RATE))], last: end >= samples.length }),
    stop: () => {},
  };
}

export async function microphone() {
  if (!navigator.mediaDevices) throw failure("a browser grants the microphone only to a page on localhost or on HTTPS");
  // What helps speech would remove this signal as noise.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw failure(`the microphone is not available (${error.message}): allow it in the browser's settings for this site`);
  });
  const context = new AudioContext();
  await context.audioWorklet.addModule("/static/tap.js");
  const tap = new AudioWorkletNode(context, "tap", { numberOfOutputs: 0 });
  const pieces = [];
  tap.port.onmessage = ({ data }) => pieces.push(data);
  context.createMediaStreamSource(stream).connect(tap);
  return {
    rate: context.sampleRate,
    async next() {
      await new Promise((resolve) => setTimeout(resolve, LIVE_STEP_MS));
      return { pieces: pieces.splice(0), last: !stream.active };
    },
    stop() {
      for (const track of stream.getTracks()) track.stop();
      if (context.state !== "closed") context.close();
    },
  };
}
