// Serves franz-go's kfake on the loopback port that its one argument names.
package main

import (
	"log"
	"os"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

func main() {
	port, err := strconv.Atoi(os.Args[len(os.Args)-1])
	if err != nil {
		log.Fatal("name a port")
	}
	if _, err := kfake.NewCluster(kfake.Ports(port)); err != nil {
		log.Fatal(err)
	}
	for {
		time.Sleep(time.Hour)
	}
}
