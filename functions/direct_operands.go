package functions

import (
	"math"
	"strconv"

	"github.com/expr-lang/expr/ast"

	"beckon/internal/base/value"
	"beckon/windows"
)

func (c *termCompiler) operand(n ast.Node) term {
	if v, isConstant := constantOf(n); isConstant {
		return func(*Scope, int) value.Scalar { return v }
	}
	before := c.historyReads
	switch n := n.(type) {
	case *ast.MemberNode, *ast.ChainNode:
		return c.member(n)
	case *ast.BinaryNode:
		return c.firmed(c.calculation(n), before)
	case *ast.BuiltinNode:
		if n.Name == "int" && len(n.Arguments) == 1 {
			return c.firmed(wholeNumber(c.operand(n.Arguments[0])), before)
		}
		return c.aggregate(n)
	case *ast.CallNode:
		if calleeName(n) == "total" {
			return c.total(n)
		}
		if counter := c.library.counters[calleeName(n)]; counter != nil {
			return c.counter(n, counter)
		}
		return c.cell(n, "")
	}
	return nil
}

// firmed is for a value that is worked out from others. Unlike a count, it is not known
// only to rise with more events. before is historyReads as it was before its parts.
func (c *termCompiler) firmed(inner term, before int) term {
	if inner == nil || c.historyReads == before {
		return inner
	}
	return func(s *Scope, item int) value.Scalar {
		v := inner(s, item)
		s.doubt = s.doubt.firm()
		return v
	}
}

// remembered has a term that reads no history and no item evaluated once at each moment.
func (c *termCompiler) remembered(key string, inner term) term {
	slot := c.shared.scalars.of(key)
	return c.shared.intern(key, func(s *Scope, _ int) value.Scalar {
		if v := s.scalars.find(slot, s.moment); v != nil {
			return *v
		}
		v := inner(s, noItem)
		*s.scalars.add(slot, s.moment) = v
		return v
	})
}

func (c *termCompiler) member(n ast.Node) term {
	path, of := fieldPath(n)
	if path == "" {
		return nil
	}
	switch of := of.(type) {
	case *ast.CallNode:
		return c.cell(of, path)
	case *ast.BuiltinNode:
		return c.fieldOfEnd(of, path)
	case *ast.PointerNode:
		if c.items != nil && of.Name == "" && isField(path) {
			return c.shared.intern("item of "+strconv.Quote(c.items.kind)+path, c.column(c.items, path).at)
		}
	case *ast.IdentifierNode:
		if read := variableField(of.Value, path); read != nil {
			return c.remembered(of.Value+"."+path, read)
		}
	}
	return nil
}

func variableField(variable, path string) term {
	switch variable {
	case "event":
		return func(s *Scope, _ int) value.Scalar { return s.library.scalar(&s.event, s.context.User, path) }
	case "trigger":
		return func(s *Scope, _ int) value.Scalar { return s.library.scalar(&s.trigger, s.context.User, path) }
	case "profile":
		return func(s *Scope, _ int) value.Scalar { return value.Of(value.At(s.context.Profile(), path)) }
	}
	return nil
}

func (c *termCompiler) calculation(n *ast.BinaryNode) term {
	operation, isArithmetic := operations[n.Operator]
	if !isArithmetic && n.Operator != "??" {
		return nil
	}
	left := c.operand(n.Left)
	right := c.operand(n.Right)
	if left == nil || right == nil {
		return nil
	}
	if !isArithmetic {
		return withDefault(left, right)
	}
	return func(s *Scope, item int) value.Scalar {
		a := left(s, item)
		b := right(s, item)
		if !a.Numeric() || !b.Numeric() {
			return unusual
		}
		return unlessNaN(operation.numbers(a, b))
	}
}

func withDefault(first, otherwise term) term {
	return func(s *Scope, item int) value.Scalar {
		v := first(s, item)
		if v.Kind == value.Nil {
			v = otherwise(s, item)
		}
		return v
	}
}

func unlessNaN(number value.Scalar) value.Scalar {
	if math.IsNaN(number.Float()) {
		return unusual
	}
	return number
}

func wholeNumber(number term) term {
	if number == nil {
		return nil
	}
	return func(s *Scope, item int) value.Scalar {
		v := number(s, item)
		switch v.Kind {
		case value.Int:
			return v
		case value.Float:
			return value.OfInt(int(v.Float()))
		default:
			return unusual
		}
	}
}

func (c *termCompiler) total(call *ast.CallNode) term {
	kind, named := quotedArgument(call, 0)
	if !named || c.items != nil {
		return nil
	}
	c.historyReads++
	trusted := c.trusted
	return func(s *Scope, _ int) value.Scalar {
		total, err := s.total(kind, trusted)
		if err != nil {
			return unusual
		}
		return value.OfInt(total)
	}
}

// cell covers a file's lookup, or with a column one field of its row.
func (c *termCompiler) cell(call *ast.CallNode, column string) term {
	name := calleeName(call)
	if c.library.settings.Lookups[name].File == "" || len(call.Arguments) != 1 {
		return nil
	}
	before := c.historyReads
	keyOf := c.operand(call.Arguments[0])
	if keyOf == nil || c.historyReads > before {
		return nil
	}
	read := func(s *Scope, item int) value.Scalar {
		key := keyOf(s, item)
		switch {
		case key.Kind == value.Nil:
			return key
		case key.Kind == value.Other || s.context.Cell == nil:
			return unusual
		}
		text, _ := key.AsText()
		return s.context.Cell(name, text, column)
	}
	if c.items != nil {
		return read
	}
	return c.remembered(strconv.Quote(column)+ast.Dump(call), read)
}

// column is one field of the events of one type.
type column struct {
	path           string
	slot, typeSlot int
}

func (c *termCompiler) column(of *reading, path string) *column {
	return &column{path: path, slot: c.shared.columns.of(strconv.Quote(of.kind) + path), typeSlot: of.typeSlot}
}

// at returns the field of an event that the scope has recalled. Each is decoded once.
func (c *column) at(s *Scope, item int) value.Scalar {
	values := s.columns.find(c.slot, s.moment)
	if values == nil {
		values = s.columns.add(c.slot, s.moment)
		*values = (*values)[:0]
	}
	for len(*values) <= item {
		entry := s.recalled(c.typeSlot, len(*values))
		*values = append(*values, s.library.fieldScalar(entry.Fields, c.path))
	}
	return (*values)[item]
}

// recall returns at least so many of a window's events, newest first. The windows of
// one type all end at the same event, so one list serves them all.
func (s *Scope) recall(w *reading, k *known, count int) []windows.Entry {
	recent := s.recent.find(w.typeSlot, s.moment)
	if recent == nil {
		recent = s.recent.add(w.typeSlot, s.moment)
		*recent = (*recent)[:0]
	}
	if len(*recent) < count {
		older := s.history.Part(&k.Extent, k.Count-count, k.Count-len(*recent))
		list := *recent
		for i := len(older) - 1; i >= 0; i-- {
			list = append(list, older[i])
		}
		*recent = list
	}
	return *recent
}

func (s *Scope) recalled(typeSlot, item int) *windows.Entry {
	return &(*s.recent.find(typeSlot, s.moment))[item]
}

func quotedArgument(call *ast.CallNode, place int) (string, bool) {
	if place < len(call.Arguments) {
		if text, ok := call.Arguments[place].(*ast.StringNode); ok {
			return text.Value, true
		}
	}
	return "", false
}
