-- +goose Up
ALTER TABLE restocks ADD COLUMN variant VARBINARY(64) NOT NULL DEFAULT '' COMMENT 'empty in a sale without variants';
