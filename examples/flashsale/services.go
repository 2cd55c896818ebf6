package main

import (
	"errors"

	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
)

// Course is on sale, in the stock service's database.
type Course struct {
	ID    int
	Seats int
}

// Order is in the order service's database. A buyer may have one for each course.
type Order struct {
	ID       int
	CourseID int    `gorm:"uniqueIndex:one_each"`
	Buyer    string `gorm:"uniqueIndex:one_each;size:64"`
}

// The services are ordinary GORM code. Neither has an undo, and neither knows which pattern it runs in.

func reduceSeats(tx *gorm.DB, call barrier.Call[int]) error {
	reduced := tx.Model(&Course{}).Where("id = ? AND seats > 0", call.Payload).Update("seats", gorm.Expr("seats - 1"))
	if reduced.Error == nil && reduced.RowsAffected == 0 {
		return barrier.Refuse("sold_out")
	}
	return reduced.Error
}

func saveOrder(tx *gorm.DB, call barrier.Call[Order]) error {
	err := tx.Create(&call.Payload).Error
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		return barrier.Refuse("already_ordered")
	}
	return err
}
