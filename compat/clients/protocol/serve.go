// Package protocol is the side of operations.ts that the Go programs share.
package protocol

import (
	"encoding/json"
	"io"
	"log"
	"os"
	"time"
)

// PollTime is the longest that a poll waits.
const PollTime = 100 * time.Millisecond

type Message struct {
	Key       string            `json:"key"`
	Value     string            `json:"value"`
	Headers   map[string]string `json:"headers"`
	Partition int32             `json:"partition"`
	Offset    int64             `json:"offset"`
}

type Group struct {
	State   string `json:"state"`
	Members int    `json:"members"`
}

// Request has the fields of every operation.
type Request struct {
	Op, Codec, TransactionalID, Group, Topic, GroupProtocol, Name, Value string
	Idempotent, ReadCommitted, Commit                                    bool
	Partitions                                                           int32
	Messages                                                             []Message
}

// Serve answers one request a line until its input ends.
func Serve[R any](handle func(R) (any, error)) {
	requests, replies := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var request R
		if err := requests.Decode(&request); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		result, err := handle(request)
		reply := map[string]any{"result": result}
		if err != nil {
			reply = map[string]any{"error": err.Error()}
		}
		if err := replies.Encode(reply); err != nil {
			log.Fatal(err)
		}
	}
}
