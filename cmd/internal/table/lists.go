package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file has the helpers for lists that the table and its presenters share.

// Some lists the first few of the names.
func Some(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// SortedKeys returns the keys of m in order.
func SortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// Groups gathers the items of each key, in the order in which the keys first come.
func Groups[T any, K comparable](items []T, key func(T) K) (all [][]T) {
	places := map[K]int{}
	for _, item := range items {
		i, known := places[key(item)]
		if !known {
			i, places[key(item)], all = len(all), len(all), append(all, nil)
		}
		all[i] = append(all[i], item)
	}
	return all
}

// Top returns at most the first n rows.
func Top[T any](rows []T, n int) []T { return rows[:min(len(rows), n)] }
