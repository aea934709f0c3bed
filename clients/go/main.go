// Sends an image through the topolink services, prints each round and saves the picture delivered.
// It knows only what proto/ says; the Makefile generates the stubs into this package.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/big"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const (
	pieceBytes = 1 << 20
	timeout    = 10 * time.Minute
)

func main() {
	settings, weather := &Settings{}, &Weather{}
	via := flag.String("via", "127.0.0.1:50051", "the transmitter's `HOST:PORT`")
	output := flag.String("o", "received.png", "where to save the picture, as a PNG `file`")
	settings.Channel = flag.String("channel", "awgn", "awgn or rayleigh")
	weather.SnrDb = flag.Float64("snr-db", 10, "Es/N0 per complex symbol, before fading")
	flag.Func("target-psnr", "send until the receiver is confident of this PSNR (default 32)", number(&settings.TargetPsnr))
	flag.Func("ratio", "instead, a budget for all rounds, like 1/16", number(&settings.Ratio))
	flag.Func("seed", "seeds the noise and the fades (default random)", func(text string) error {
		seed, err := strconv.ParseUint(text, 10, 64)
		weather.Seed = &seed
		return err
	})
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: topolink-send [options] IMAGE")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(flag.Arg(0), *output, *via, &SendRequest{Settings: settings, Weather: weather}); err != nil {
		fmt.Fprintln(os.Stderr, "topolink-send:", status.Convert(err).Message())
		os.Exit(1)
	}
}

func run(input, output, via string, head *SendRequest) error {
	image, err := os.ReadFile(input)
	if err != nil {
		return err
	}
	if sameFile(input, output) {
		return fmt.Errorf("cannot write %s: it is the input", output)
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	started, err := send(ctx, via, head, image)
	if err != nil {
		return err
	}
	receiver := started.Receiver
	if strings.HasPrefix(receiver, ":") { // on the transmitter's host
		host, _, _ := net.SplitHostPort(via)
		receiver = net.JoinHostPort(host, receiver[1:])
	}
	picture, err := fetch(ctx, receiver, started.Setup.TransferId)
	if err != nil {
		return err
	}
	if err := writeWhole(output, picture); err != nil {
		return err
	}
	fmt.Printf("saved %s, seed %d\n", output, started.Seed)
	return nil
}

// connect goes straight to the address, whatever proxy the environment names.
func connect(address string) (*grpc.ClientConn, error) {
	return grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
}

// send uploads the image, and prints each round until the transfer ends.
func send(ctx context.Context, via string, head *SendRequest, image []byte) (*Started, error) {
	connection, err := connect(via)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	call, err := NewTransmitterServiceClient(connection).Send(ctx)
	if err != nil {
		return nil, err
	}
	// If the transmitter refuses the upload, Send fails and Recv tells why.
	call.Send(head)
	for piece := range slices.Chunk(image, pieceBytes) {
		if call.Send(&SendRequest{Data: piece}) != nil {
			break
		}
	}
	call.CloseSend()

	first, err := call.Recv()
	if err != nil {
		return nil, err
	}
	for {
		response, err := call.Recv()
		if errors.Is(err, io.EOF) {
			return first.GetStarted(), nil
		} else if err != nil {
			return nil, err
		}
		round, verdict := response.GetRound(), "NAK"
		if round.GetAck() {
			verdict = "ACK"
		}
		fmt.Printf("round %d  %s  %d symbols: %s\n", round.GetIndex()+1, verdict, round.GetChannelUses(), round.GetReason())
	}
}

// fetch returns the picture delivered, as a PNG file.
func fetch(ctx context.Context, receiver, transferID string) ([]byte, error) {
	connection, err := connect(receiver)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	ctx = metadata.AppendToOutgoingContext(ctx, "transfer-id", transferID) // lets a proxy find the replica
	call, err := NewReceiverServiceClient(connection).Fetch(ctx, &FetchRequest{TransferId: transferID})
	if err != nil {
		return nil, err
	}
	var picture []byte
	for {
		response, err := call.Recv()
		if errors.Is(err, io.EOF) {
			return picture, nil
		} else if err != nil {
			return nil, err
		}
		picture = append(picture, response.Data...)
	}
}

// number parses a decimal or a fraction into an optional field.
func number(field **float64) func(string) error {
	return func(text string) error {
		fraction, ok := new(big.Rat).SetString(text)
		if !ok {
			return errors.New("not a number")
		}
		value, _ := fraction.Float64()
		*field = &value
		return nil
	}
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

func writeWhole(path string, data []byte) error {
	partial := fmt.Sprintf("%s.%d.partial", path, os.Getpid())
	defer os.Remove(partial)
	if err := os.WriteFile(partial, data, 0o666); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
