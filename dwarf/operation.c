#include "dwarf/operation.h"

/* The operations that have operands. */
static const struct read_pair operands[] = {
	[DW_OP_addr] = { READ_ADDRESS, READ_NOTHING },
	[DW_OP_const1u] = { READ_1, READ_NOTHING },
	[DW_OP_const1s] = { READ_1, READ_NOTHING },
	[DW_OP_const2u] = { READ_2, READ_NOTHING },
	[DW_OP_const2s] = { READ_2, READ_NOTHING },
	[DW_OP_const4u] = { READ_4, READ_NOTHING },
	[DW_OP_const4s] = { READ_4, READ_NOTHING },
	[DW_OP_const8u] = { READ_8, READ_NOTHING },
	[DW_OP_const8s] = { READ_8, READ_NOTHING },
	[DW_OP_constu] = { READ_ULEB, READ_NOTHING },
	[DW_OP_consts] = { READ_SLEB, READ_NOTHING },
	[DW_OP_pick] = { READ_1, READ_NOTHING },
	[DW_OP_plus_uconst] = { READ_ULEB, READ_NOTHING },
	[DW_OP_bra] = { READ_2, READ_NOTHING },
	[DW_OP_skip] = { READ_2, READ_NOTHING },
	[DW_OP_regx] = { READ_ULEB, READ_NOTHING },
	[DW_OP_fbreg] = { READ_SLEB, READ_NOTHING },
	[DW_OP_bregx] = { READ_ULEB, READ_SLEB },
	[DW_OP_piece] = { READ_ULEB, READ_NOTHING },
	[DW_OP_deref_size] = { READ_1, READ_NOTHING },
	[DW_OP_xderef_size] = { READ_1, READ_NOTHING },
	[DW_OP_call2] = { READ_2, READ_NOTHING },
	[DW_OP_call4] = { READ_4, READ_NOTHING },
	[DW_OP_call_ref] = { READ_OFFSET, READ_NOTHING },
	[DW_OP_bit_piece] = { READ_ULEB, READ_ULEB },
	[DW_OP_implicit_value] = { READ_ULEB, READ_NOTHING },
	[DW_OP_implicit_pointer] = { READ_OFFSET, READ_SLEB },
	[DW_OP_addrx] = { READ_ADDRESS_INDEX, READ_NOTHING },
	[DW_OP_constx] = { READ_ULEB, READ_NOTHING },
	[DW_OP_entry_value] = { READ_ULEB, READ_NOTHING },
	[DW_OP_const_type] = { READ_ULEB, READ_1 },
	[DW_OP_regval_type] = { READ_ULEB, READ_ULEB },
	[DW_OP_deref_type] = { READ_1, READ_ULEB },
	[DW_OP_xderef_type] = { READ_1, READ_ULEB },
	[DW_OP_convert] = { READ_ULEB, READ_NOTHING },
	[DW_OP_reinterpret] = { READ_ULEB, READ_NOTHING },
};

/* The standard's operation for one of GNU's. */
static unsigned standard_code(unsigned code)
{
	switch (code) {
	case DW_OP_GNU_push_tls_address:
		return DW_OP_form_tls_address;
	case DW_OP_GNU_implicit_pointer:
		return DW_OP_implicit_pointer;
	case DW_OP_GNU_entry_value:
		return DW_OP_entry_value;
	case DW_OP_GNU_const_type:
		return DW_OP_const_type;
	case DW_OP_GNU_regval_type:
		return DW_OP_regval_type;
	case DW_OP_GNU_deref_type:
		return DW_OP_deref_type;
	case DW_OP_GNU_convert:
		return DW_OP_convert;
	case DW_OP_GNU_reinterpret:
		return DW_OP_reinterpret;
	case DW_OP_GNU_addr_index:
		return DW_OP_addrx;
	case DW_OP_GNU_const_index:
		return DW_OP_constx;
	case DW_OP_GNU_parameter_ref: /* a removed parameter; this one has the same operand */
		return DW_OP_call4;
	default:
		return code;
	}
}

static bool is_known(unsigned code)
{
	return code == DW_OP_addr || code == DW_OP_deref || code == DW_OP_GNU_uninit ||
	       (code >= DW_OP_const1u && code < COUNT_OF(operands));
}

/* The three runs of 32 operations that have their first operand in their code. */
static struct operation read_short(struct debug_cursor *cursor, unsigned code)
{
	uint64_t number = (code - DW_OP_lit0) % 32;

	if (code >= DW_OP_breg0)
		return (struct operation){ DW_OP_bregx, number, cursor_read(cursor, READ_SLEB) };
	return (struct operation){ code >= DW_OP_reg0 ? DW_OP_regx : DW_OP_consts, number, 0 };
}

struct operation operation_read(struct debug_cursor *cursor)
{
	unsigned code = standard_code(cursor_byte(cursor));
	struct operation operation = { .code = is_known(code) ? code : 0 };

	if (!operation.code || code == DW_OP_GNU_uninit)
		return operation;
	if (code >= DW_OP_lit0 && code < DW_OP_regx)
		return read_short(cursor, code);
	operation.first = cursor_read(cursor, operands[code].first);
	operation.second = cursor_read(cursor, operands[code].second);
	if (code == DW_OP_implicit_value || code == DW_OP_entry_value)
		operation.second = cursor_skip(cursor, operation.first);
	if (code == DW_OP_const_type) /* its second is the position of the block's length */
		operation.second = cursor_skip(cursor, operation.second) - 1;
	if (code == DW_OP_const1s || code == DW_OP_const2s || code == DW_OP_const4s ||
	    code == DW_OP_bra || code == DW_OP_skip) {
		uint64_t sign = (uint64_t)1 << (8 * operands[code].first - 1);

		operation.first = (operation.first ^ sign) - sign;
	}
	if (code >= DW_OP_const1u && code <= DW_OP_consts)
		operation.code = DW_OP_consts;
	if (code == DW_OP_addrx)
		operation.code = DW_OP_addr;
	return operation;
}
