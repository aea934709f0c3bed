#!/usr/bin/env node
// Sends an image through the topolink services, prints each round and saves the picture delivered.
// It knows only what proto/ says, and reads that at start: there is no generated code.

import { accessSync, chmodSync, constants, existsSync, readFileSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";

import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const USAGE = `usage: node send.js [--via HOST:PORT] [-o received.png] [--channel awgn|rayleigh|CHAIN] [--snr-db=10] \
[--target-psnr 32 | --ratio 1/16] [--seed N] IMAGE`;
const PIECE_BYTES = 1 << 20;
const TIMEOUT_MS = 600_000;

const { TransmitterService, ReceiverService } = grpc.loadPackageDefinition(
  loadSync(["topolink/rpc/v1/transmitter.proto", "topolink/rpc/v1/receiver.proto"], {
    includeDirs: [join(import.meta.dirname, "../../proto")],
    longs: String,
    defaults: true,
  }),
).topolink.rpc.v1;

/** A client that goes straight to the address, whatever proxy the environment names. */
const connect = (Service, address) => new Service(address, grpc.credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });

/** Upload the image, and print each round until the transfer ends. Returns the Started message. */
async function send(via, head, image, tiff) {
  const call = connect(TransmitterService, via).send({ deadline: Date.now() + TIMEOUT_MS });
  call.write(head);
  for (let start = 0; start < image.length; start += PIECE_BYTES) {
    call.write({ data: image.subarray(start, start + PIECE_BYTES) });
  }
  call.end();

  let started;
  for await (const response of call) {
    const { round } = response;
    started ??= response.started;
    if (started.needsTiff && !tiff) {
      call.cancel();
      throw new Error("PNG cannot hold this picture's values as they are: end the output's name in .tif");
    }
    for (const note of response.started?.notes ?? []) console.error(`topolink-send: ${note}`);
    if (round) console.log(`round ${round.index + 1}  ${round.ack ? "ACK" : "NAK"}  ${round.channelUses} symbols: ${round.reason}`);
  }
  return started;
}

/** The picture delivered, as a file. */
async function fetchPicture(receiver, transferId, tiff) {
  const metadata = new grpc.Metadata();
  metadata.set("transfer-id", transferId); // lets a proxy find the replica
  const client = connect(ReceiverService, receiver);
  const responses = await client.fetch({ transferId, tiff }, metadata, { deadline: Date.now() + TIMEOUT_MS }).toArray();
  return Buffer.concat(responses.map(({ data }) => data));
}

/** A decimal or a fraction; an option that was not given stays unset. */
function number(options, name) {
  if (!(name in options)) return undefined;
  const [top, bottom = 1] = options[name].split("/");
  if (Number.isNaN(top / bottom)) throw new Error(`--${name} must be a number, got ${options[name]}`);
  return top / bottom;
}

function sameFile(a, b) {
  const [first, second] = [a, b].map((path) => statSync(path, { throwIfNoEntry: false }));
  return first.dev === second?.dev && first.ino === second.ino;
}

/** Where a name leads, once it is known that a file can be written there. */
function writable(name) {
  const path = existsSync(name) ? realpathSync(name) : name;
  try {
    accessSync(dirname(path), constants.W_OK);
  } catch ({ code }) {
    throw new Error(`cannot write ${name}: its folder takes no file (${code})`);
  }
  return path;
}

/** A file that is there keeps its mode. */
function writeWhole(path, data) {
  const partial = `${path}.${process.pid}.partial`;
  try {
    const mode = statSync(path, { throwIfNoEntry: false })?.mode;
    writeFileSync(partial, data, { mode });
    if (mode) chmodSync(partial, mode);
    renameSync(partial, path);
  } finally {
    rmSync(partial, { force: true });
  }
}

async function main() {
  const text = { type: "string" };
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { via: text, output: { ...text, short: "o" }, channel: text, "snr-db": text, "target-psnr": text, ratio: text, seed: text },
  });
  const { via = "127.0.0.1:50051", output = "received.png", channel, seed } = values;
  if (positionals.length !== 1) throw new Error(USAGE);
  if (seed && !(/^\d+$/.test(seed) && BigInt(seed) < 2n ** 64n)) throw new Error(`--seed must be a whole number of 64 bits, got ${seed}`);
  const image = readFileSync(positionals[0]);
  if (sameFile(positionals[0], output)) throw new Error(`cannot write ${output}: it is the input`);
  const tiff = /\.tiff?$/i.test(output);
  if (!tiff && !/\.png$/i.test(output)) throw new Error(`cannot write ${output}: end its name in .png or .tif`);
  const place = writable(output);

  const settings = { channel, targetPsnr: number(values, "target-psnr"), ratio: number(values, "ratio") };
  const started = await send(via, { settings, weather: { snrDb: number(values, "snr-db"), seed } }, image, tiff);
  const receiver = started.receiver.replace(/^(?=:)/, via.replace(/:\d+$/, "")); // no host means the transmitter's
  writeWhole(place, await fetchPicture(receiver, started.setup.transferId, tiff));
  console.log(`saved ${output}, seed ${started.seed}`);
}

await main().catch((error) => {
  console.error(`topolink-send: ${(error.details ?? error.message).replaceAll("\n", " ")}`);
  process.exitCode = 1;
});
