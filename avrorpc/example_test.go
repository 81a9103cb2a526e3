package avrorpc_test

import (
	"context"
	"fmt"
	"log"
	"net"

	"flumetail/avrorpc"
)

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Panic(err)
	}
	server := &avrorpc.Server{Handler: func(_ context.Context, events []avrorpc.Span) error {
		fmt.Println("received", avrorpc.Count(events))
		return nil
	}}
	go func() { _ = server.Serve(ctx, listener) }()

	client, err := new(avrorpc.Dialer).Dial(ctx, listener.Addr().String())
	if err != nil {
		log.Panic(err)
	}
	defer client.Close()
	var batch avrorpc.Batch
	batch.Add([]byte("one"), nil)
	batch.Add([]byte("two"), nil)
	fmt.Println(client.AppendBatch(ctx, batch.Span(0, batch.Len())))

	// Go does not wait, so many calls can be in flight.
	outcome := make(chan error, 1)
	if err := client.Go([]avrorpc.Span{batch.Span(1, 2)}, func(err error) { outcome <- err }); err != nil {
		log.Panic(err)
	}
	fmt.Println(<-outcome)
	// Output:
	// received 2
	// <nil>
	// received 1
	// <nil>
}

func ExampleDecoder() {
	var batch avrorpc.Batch
	batch.Share([]avrorpc.Header{{Key: "file", Value: []byte("app.log")}})
	batch.Add([]byte("started"), nil)
	batch.Add([]byte("stopped"), []avrorpc.Header{{Key: "level", Value: []byte("warn")}})

	var decoder avrorpc.Decoder
	err := decoder.Decode(batch.Span(0, 2), func(e avrorpc.Event) { fmt.Printf("%s %s\n", e.Headers, e.Body) })
	fmt.Println(err)
	// Output:
	// [{file app.log}] started
	// [{file app.log} {level warn}] stopped
	// <nil>
}
