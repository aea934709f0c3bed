// Sends an image through the topolink services, prints each round and saves the picture delivered.
// It knows only what proto/ says; the Makefile generates the stubs into this package.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/big"
	"net"
	"os"
	"path/filepath"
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
	output := flag.String("o", "received.png", "where to save the picture, as a PNG or TIFF `file`")
	settings.Channel = flag.String("channel", "awgn", "awgn, rayleigh, or a chain like clip(1.5)+rician")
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
	suffix := strings.ToLower(filepath.Ext(output))
	tiff := suffix == ".tif" || suffix == ".tiff"
	if !tiff && suffix != ".png" {
		return fmt.Errorf("cannot write %s: end its name in .png or .tif", output)
	}
	file, err := beginFile(output)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", output, cmp.Or(errors.Unwrap(err), err))
	}
	defer os.Remove(file.partial)
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	started, err := send(ctx, via, head, image, tiff)
	if err != nil {
		return err
	}
	receiver := started.Receiver
	if strings.HasPrefix(receiver, ":") { // on the transmitter's host
		host, _, _ := net.SplitHostPort(via)
		receiver = net.JoinHostPort(host, receiver[1:])
	}
	picture, err := fetch(ctx, receiver, &FetchRequest{TransferId: started.Setup.TransferId, Tiff: tiff})
	if err != nil {
		return err
	}
	if err := file.finish(picture); err != nil {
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
func send(ctx context.Context, via string, head *SendRequest, image []byte, tiff bool) (*Started, error) {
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
	started := first.GetStarted()
	if started.GetNeedsTiff() && !tiff {
		return nil, errors.New("PNG cannot hold this picture's values as they are: end the output's name in .tif")
	}
	for _, note := range started.GetNotes() {
		fmt.Fprintln(os.Stderr, "topolink-send:", note)
	}
	for {
		response, err := call.Recv()
		if errors.Is(err, io.EOF) {
			return started, nil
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

// fetch returns the picture delivered, as a file.
func fetch(ctx context.Context, receiver string, request *FetchRequest) ([]byte, error) {
	connection, err := connect(receiver)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	ctx = metadata.AppendToOutgoingContext(ctx, "transfer-id", request.TransferId) // lets a proxy find the replica
	call, err := NewReceiverServiceClient(connection).Fetch(ctx, request)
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

// wholeFile is written beside its place, and moved there once it is whole.
type wholeFile struct{ path, partial string }

// beginFile fails now if the folder takes no file. It follows a link, and keeps the mode of a file that is there.
func beginFile(path string) (wholeFile, error) {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	file := wholeFile{path, fmt.Sprintf("%s.%d.partial", path, os.Getpid())}
	err := os.WriteFile(file.partial, nil, 0o666)
	if old, missing := os.Stat(path); err == nil && missing == nil {
		err = os.Chmod(file.partial, old.Mode())
	}
	return file, err
}

func (file wholeFile) finish(data []byte) error {
	if err := os.WriteFile(file.partial, data, 0o666); err != nil {
		return err
	}
	return os.Rename(file.partial, file.path)
}
