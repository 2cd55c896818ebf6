package barrier_test

import (
	"context"
	"fmt"
	"log"

	"gorm.io/driver/mysql"
	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
	"seckill/barrier-sql/barrierapi"
	"seckill/stack/stacktest"
)

// The barrier turns away what a network does to calls. Handler puts the same runner behind HTTP.
func ExampleBranch_Behind() {
	ctx := context.Background()
	db, err := gorm.Open(mysql.Open(stacktest.Database(stacktest.InExample{})))
	if err != nil {
		log.Fatal(err)
	}
	guard, err := barrier.New(ctx, db, "a secret that the callers have too")
	if err != nil {
		log.Fatal(err)
	}
	say := func(what string) barrier.Work[int] {
		return func(_ *gorm.DB, call barrier.Call[int]) error {
			fmt.Println("  the service", what, call.Payload)
			return nil
		}
	}
	run := barrier.Branch[int]{Do: say("takes"), Undo: say("gives back")}.Behind(guard)
	deliver := func(gid string, op barrierapi.Op) {
		fmt.Println(op, "of", gid)
		if _, err := run(ctx, barrier.Call[int]{Delivery: barrier.Delivery{GID: gid, Pattern: barrier.Saga, BranchID: "01", Op: op}, Payload: 5}); err != nil {
			fmt.Println("  is refused")
		}
	}

	deliver("repeated", barrierapi.Action)
	deliver("repeated", barrierapi.Action)
	deliver("repeated", barrierapi.Compensate)

	deliver("overtaken", barrierapi.Compensate)
	deliver("overtaken", barrierapi.Action)
	// Output:
	// action of repeated
	//   the service takes 5
	// action of repeated
	// compensate of repeated
	//   the service gives back 5
	// compensate of overtaken
	// action of overtaken
	//   is refused
}
