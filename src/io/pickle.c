/* The binary opcodes of protocols 2 to 5 that PyTorch's files can hold. */
#include "io/pickle.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/file.h"

/* No opcode adds more than one value to the stack or the memo. */
enum { MAX_OPCODES = 1 << 18, MAX_TEXT = 1024 };

typedef struct {
    FILE *stream;
    Arena *arena;
    Error *error;
    Pickled **stack, **memo; /* a mark on the stack is null */
    long depth, remembered;
} Machine;

static bool damaged(const Machine *machine) {
    return FAIL_INPUT(machine->error, "its pickle is damaged");
}

/* Little-endian. */
static bool read_unsigned(const Machine *machine, long bytes, uint64_t *value) {
    *value = 0;
    return file_read(machine->stream, value, bytes, machine->error);
}

static bool push(Machine *machine, Pickled value) {
    Pickled *copy = arena_take(machine->arena, sizeof *copy, machine->error);
    if (!copy)
        return false;
    *copy = value;
    copy->text = value.text ? value.text : "";
    machine->stack[machine->depth++] = copy;
    return true;
}

/* Whether the top `count` entries are values. */
static bool has_values(const Machine *machine, long count) {
    for (long i = 1; i <= count; i++)
        if (i > machine->depth || !machine->stack[machine->depth - i])
            return damaged(machine);
    return true;
}

static bool push_integer(Machine *machine, long bytes, bool is_signed) {
    uint8_t ignored[UINT8_MAX];
    uint64_t bits;
    if (bytes > 8)
        return file_read(machine->stream, ignored, bytes, machine->error) &&
               push(machine, (Pickled){.kind = PICKLED_OTHER});
    if (!read_unsigned(machine, bytes, &bits))
        return false;
    if (is_signed && bytes > 0 && bytes < 8 && bits >> (8 * bytes - 1))
        bits |= UINT64_MAX << (8 * bytes);
    return push(machine, (Pickled){.kind = PICKLED_INTEGER, .integer = (long)bits});
}

static bool push_copy(Machine *machine, PickledKind kind, const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = arena_take(machine->arena, size, machine->error);
    return copy && push(machine, (Pickled){.kind = kind, .text = memcpy(copy, text, size)});
}

static bool push_text(Machine *machine, long length_bytes) {
    char text[MAX_TEXT + 1] = "";
    uint64_t length;
    return read_unsigned(machine, length_bytes, &length) &&
           (length <= MAX_TEXT ||
            FAIL_INPUT(machine->error, "its pickle holds a text of more than %d bytes",
                       MAX_TEXT)) &&
           file_read(machine->stream, text, length, machine->error) &&
           push_copy(machine, PICKLED_TEXT, text);
}

static bool push_global(Machine *machine, const char *module, const char *name) {
    char text[2 * MAX_TEXT + 2];
    snprintf(text, sizeof text, "%.*s.%.*s", (int)strcspn(module, "\n"), module,
             (int)strcspn(name, "\n"), name);
    return push_copy(machine, PICKLED_GLOBAL, text);
}

static bool read_global(Machine *machine) {
    char module[MAX_TEXT], name[MAX_TEXT];
    return fgets(module, MAX_TEXT, machine->stream) && fgets(name, MAX_TEXT, machine->stream)
               ? push_global(machine, module, name)
               : damaged(machine);
}

/* Takes the top `count` values off the stack, or for -1 all down to the mark, and the mark too.
 * They are added to the value below, or with `anew` to a new one. */
static bool collect(Machine *machine, long count, bool anew) {
    long end = machine->depth, first = end - max_long(count, 0);
    while (count < 0 && first > 0 && machine->stack[first - 1])
        first--;
    if (count < 0 ? first == 0 : !has_values(machine, count))
        return damaged(machine);
    machine->depth = first - (count < 0);
    if (!anew && !has_values(machine, 1))
        return false;
    Pickled fresh = {.kind = PICKLED_ITEMS},
            *to = anew ? &fresh : machine->stack[machine->depth - 1];
    for (long i = first; i < end; i++, to->count++) {
        PickledItem *item = arena_take(machine->arena, sizeof *item, machine->error);
        if (!item)
            return false;
        *item = (PickledItem){machine->stack[i], nullptr};
        *(to->last ? &to->last->next : &to->first) = item;
        to->last = item;
    }
    return !anew || push(machine, fresh);
}

/* With no bytes of index, it takes the next place. */
static bool remember(Machine *machine, long index_bytes) {
    uint64_t index = machine->remembered++;
    if ((index_bytes && !read_unsigned(machine, index_bytes, &index)) || !has_values(machine, 1))
        return false;
    if (index >= MAX_OPCODES)
        return damaged(machine);
    machine->memo[index] = machine->stack[machine->depth - 1];
    return true;
}

static bool recall(Machine *machine, long index_bytes) {
    uint64_t index;
    if (!read_unsigned(machine, index_bytes, &index))
        return false;
    if (index >= MAX_OPCODES || !machine->memo[index])
        return damaged(machine);
    machine->stack[machine->depth++] = machine->memo[index];
    return true;
}

/* The top `count` values, which stay valid until the next push. */
static Pickled **pop(Machine *machine, long count) {
    if (!has_values(machine, count))
        return nullptr;
    machine->depth -= count;
    return machine->stack + machine->depth;
}

static bool step(Machine *machine, int opcode) {
    uint64_t number;
    Pickled **top;
    switch (opcode) {
    case 0x80: /* PROTO */ return read_unsigned(machine, 1, &number);
    case 0x95: /* FRAME */ return read_unsigned(machine, 8, &number);
    case '(': /* MARK */ machine->stack[machine->depth++] = nullptr; return true;
    case 'N': return push(machine, (Pickled){.kind = PICKLED_NONE});
    case 0x88: /* NEWTRUE */
    case 0x89: return push(machine, (Pickled){.kind = PICKLED_INTEGER, .integer = opcode == 0x88});
    case 'K': /* BININT1 */ return push_integer(machine, 1, false);
    case 'M': /* BININT2 */ return push_integer(machine, 2, false);
    case 'J': /* BININT */ return push_integer(machine, 4, true);
    case 0x8a: /* LONG1 */
        return read_unsigned(machine, 1, &number) && push_integer(machine, (long)number, true);
    case 'G': /* BINFLOAT */
        return read_unsigned(machine, 8, &number) &&
               push(machine, (Pickled){.kind = PICKLED_OTHER});
    case 'U': /* SHORT_BINSTRING */
    case 0x8c: /* SHORT_BINUNICODE */ return push_text(machine, 1);
    case 'T': /* BINSTRING */
    case 'X': /* BINUNICODE */ return push_text(machine, 4);
    case 'c': /* GLOBAL */ return read_global(machine);
    case 0x93: /* STACK_GLOBAL */
        top = pop(machine, 2);
        return top && push_global(machine, top[0]->text, top[1]->text);
    case ')':
    case ']':
    case '}': return collect(machine, 0, true);
    case 0x85: /* TUPLE1 */
    case 0x86:
    case 0x87: return collect(machine, opcode - 0x84, true);
    case 't': /* TUPLE */ return collect(machine, -1, true);
    case 'a': /* APPEND */ return collect(machine, 1, false);
    case 's': /* SETITEM */ return collect(machine, 2, false);
    case 'e': /* APPENDS */
    case 'u': /* SETITEMS */ return collect(machine, -1, false);
    case 'q': /* BINPUT */ return remember(machine, 1);
    case 'r': /* LONG_BINPUT */ return remember(machine, 4);
    case 0x94: /* MEMOIZE */ return remember(machine, 0);
    case 'h': /* BINGET */ return recall(machine, 1);
    case 'j': /* LONG_BINGET */ return recall(machine, 4);
    case 'b': /* BUILD: an object's attributes are of no use */ return pop(machine, 1) != nullptr;
    case 0x81: /* NEWOBJ */
    case 'R':  /* REDUCE */
        top = pop(machine, 2);
        return top &&
               push(machine,
                    (Pickled){.kind = PICKLED_CALL, .function = top[0], .arguments = top[1]});
    case 'Q': /* BINPERSID */
        top = pop(machine, 1);
        return top && push(machine, (Pickled){.kind = PICKLED_PERSISTENT, .arguments = top[0]});
    default:
        return FAIL_INPUT(machine->error, "its pickle has opcode 0x%02x, which is not read",
                          opcode);
    }
}

static const Pickled *run(Machine *machine) {
    for (long done = 0; done < MAX_OPCODES; done++) {
        uint64_t opcode;
        if (!read_unsigned(machine, 1, &opcode))
            return nullptr;
        if (opcode == '.')
            return has_values(machine, 1) ? machine->stack[machine->depth - 1] : nullptr;
        if (!step(machine, (int)opcode))
            return nullptr;
    }
    error_set(machine->error, NICEGAN_BAD_INPUT, "its pickle has more than %d opcodes",
              MAX_OPCODES);
    return nullptr;
}

const Pickled *pickle_read(FILE *stream, Arena *arena, Error *error) {
    Pickled **places = memory_new(2L * MAX_OPCODES, sizeof(Pickled *), error);
    const Pickled *value =
        places ? run(&(Machine){stream, arena, error, places, places + MAX_OPCODES, 0, 0})
               : nullptr;
    free(places);
    return value;
}

const Pickled *pickled_at(const Pickled *value, long index) {
    static const Pickled ABSENT = {.kind = PICKLED_OTHER, .text = ""};
    const PickledItem *item = value->first;
    for (; item && index > 0; index--)
        item = item->next;
    return item ? item->value : &ABSENT;
}

bool pickled_is_call(const Pickled *value, const char *function) {
    return value->kind == PICKLED_CALL && strcmp(value->function->text, function) == 0;
}
