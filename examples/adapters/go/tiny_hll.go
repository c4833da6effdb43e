package main

import (
	"errors"
	"math"
	"math/bits"
)

// TinyHLL is the HyperLogLog of Flajolet, Fusy, Gandouet and Meunier (2007), with a hash of 64 bits.
type TinyHLL struct {
	precision int
	registers []byte
}

func NewTinyHLL(precision int) (*TinyHLL, error) {
	if precision < 4 || precision > 18 {
		return nil, errors.New("the precision must be 4 to 18")
	}
	return &TinyHLL{precision, make([]byte, 1<<precision)}, nil
}

func mix(x uint64) uint64 { return (x ^ x>>32) * 0x9e3779b97f4a7c15 }

func (s *TinyHLL) Add(element []byte) bool {
	hash := uint64(1)
	for _, one := range element {
		hash = mix(hash + uint64(one) + 1)
	}
	return s.AddHash(mix(mix(hash)))
}

func (s *TinyHLL) AddHash(hash uint64) bool {
	index := hash >> (64 - s.precision)
	// The added bit ends the run of zeros where the hash ends.
	rank := byte(1 + bits.LeadingZeros64(hash<<s.precision|1<<(s.precision-1)))
	if rank <= s.registers[index] {
		return false
	}
	s.registers[index] = rank
	return true
}

func (s *TinyHLL) Count() float64 {
	size, sum, zeros := float64(len(s.registers)), 0.0, 0.0
	for _, rank := range s.registers {
		sum += 1 / float64(uint64(1)<<rank)
		if rank == 0 {
			zeros++
		}
	}
	raw := 0.7213 / (1 + 1.079/size) * size * size / sum
	if raw <= 2.5*size && zeros > 0 {
		return size * math.Log(size/zeros)
	}
	return raw
}

func (s *TinyHLL) Merge(source *TinyHLL) error {
	if source.precision != s.precision {
		return errors.New("the precisions differ")
	}
	for i, rank := range source.registers {
		if rank > s.registers[i] {
			s.registers[i] = rank
		}
	}
	return nil
}

func CountUnion(all []*TinyHLL) (float64, error) {
	union := TinyHLL{all[0].precision, all[0].Dump()}
	for _, source := range all[1:] {
		if err := union.Merge(source); err != nil {
			return 0, err
		}
	}
	return union.Count(), nil
}

func (s *TinyHLL) Dump() []byte { return append([]byte{}, s.registers...) }

func Load(bytes []byte) (*TinyHLL, error) {
	s, err := NewTinyHLL(bits.TrailingZeros(uint(len(bytes))))
	if err != nil || len(bytes) != len(s.registers) {
		return nil, errors.New("the data size does not match any precision")
	}
	copy(s.registers, bytes)
	return s, nil
}
