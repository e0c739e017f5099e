//! A random kernel, and its text in OpenCL C. Every program is defined and free of races, but for two habits of GPU programs.

use std::fmt::{Display, Formatter, Result};

use crate::rig::Grid;

pub const INPUT_WORDS: usize = 4096;
/// Words of output for each item. One more word, after all of them, is a counter.
pub const FIELDS: usize = 4;
pub const ARRAY_LENGTH: usize = 8;
pub const LOCAL_WORDS: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Int {
    pub bits: u32,
    pub signed: bool,
}

pub const INT: Int = Int { bits: 32, signed: true };
pub const UINT: Int = Int { bits: 32, signed: false };

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    Left,
    Right,
    Min,
    Max,
    Less,
    AtMost,
    Equal,
    Unequal,
}

#[derive(Clone, Debug)]
pub enum Expr {
    Constant(i64),
    Number,
    Variable(usize),
    /// Of the loop at this depth.
    Counter(usize),
    LocalId(usize),
    GlobalId(usize),
    GroupId(usize),
    /// The item's number in its group.
    Place,
    /// The item's number in the grid.
    Item,
    /// Both sides are converted to the type, and the result wraps.
    Binary(Operator, Int, Box<Expr>, Box<Expr>),
    /// `a * k + b` in `int`, on values too small to overflow.
    Affine(Box<Expr>, i32, Box<Expr>),
    Select(Box<Expr>, Box<Expr>, Box<Expr>),
    /// An element of the input seen as this type, at an index of the other, or 0 if that is out of range.
    Input(Int, Int, Box<Expr>),
    /// The input's word at the first of two indices if the condition holds, and otherwise at the second. They are masked to 11 bits.
    Either(Box<Expr>, [Box<Expr>; 2]),
    Private(Box<Expr>),
    /// Through `float`, or `double`, where the product is exact.
    Real(bool, Box<Expr>, Box<Expr>),
    /// The bits of a `float` product and sum, which depend on whether the two are fused.
    Inexact(Box<Expr>),
    /// The bits of 2 to a power from -256 to 255, as a `float`; or the high ones of its eighth power, as a `double`.
    Power(bool, Box<Expr>),
    /// The input's byte at a small index less 20, which wraps as an `int` or else as a `uint`.
    Ring(bool, Box<Expr>),
    /// The input's word in a row and a column, each clamped to 32.
    Pixel(Box<Expr>, Box<Expr>),
    /// A checksum of so many neighbouring elements of this type, from an index that is masked to 11 bits.
    Run(Int, usize, Box<Expr>),
    /// The same in rows of this pitch, from a row and a column that need no mask.
    Elements(Int, usize, i64, Box<Expr>, Box<Expr>),
    /// The same by a loop, whose count is masked to 6 bits, along the row of this pitch that an index masked to 5 bits picks.
    Walk(Int, i64, Box<Expr>, Box<Expr>),
    /// The same by a loop over the grid, with this step and this end.
    Leap(Int, Box<Expr>, i64),
}

/// Which word of the output an item's field is.
#[derive(Clone, Copy, Debug)]
pub enum Layout {
    Planar,
    Packed,
    Reversed,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Assign(usize, Expr),
    SetPrivate(Expr, Expr),
    /// Adds to the private array's elements from one index up to another, through a pointer, and keeps how many those were.
    Sweep {
        variable: usize,
        ends: [Expr; 2],
        value: Expr,
    },
    /// Adds to one of the item's words of output.
    Output(usize, Expr),
    /// The same, atomically.
    Accumulate(usize, Expr),
    /// The same, by a loop that retries a compare-and-swap.
    Retry(usize, Expr),
    /// As `Count`, by such a loop, which works out its new value in a way that is no atomic's.
    Contend(Expr),
    /// Applies `Min`, `Max`, `And` or `Or` to one of those words atomically, and keeps what was there.
    Limit {
        variable: usize,
        field: usize,
        operator: Operator,
        value: Expr,
    },
    /// Reads a `uint4` or a `uchar4` from the input, shuffles it, and adds it to all the item's words.
    Vector {
        bytes: bool,
        order: [usize; 4],
        index: Expr,
        factor: Expr,
    },
    /// Keeps `count` float sums of products of the input over `steps & 7` steps, as a blocked matrix product does.
    Sums {
        variable: usize,
        count: usize,
        steps: Expr,
        start: Expr,
    },
    Count(Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    /// Runs while its counter, which goes from `start & 7` by `step`, is below `end & 15`.
    Loop {
        start: Expr,
        end: Expr,
        step: i32,
        body: Vec<Statement>,
    },
    Break,
    Continue,
    Return,
    /// Jumps between places by `goto`, twelve times at most. Each changes the variable, and by a bit of that picks one of its
    /// two ways on; a way past the last place ends it. `entry` picks where it starts.
    Maze {
        variable: usize,
        entry: Expr,
        ways: Vec<[usize; 2]>,
    },
    /// Starts with a barrier, at which items that have skipped others wait.
    Staged(Box<Statement>),
    /// Each item for which `guard` holds writes its word of local memory; after a barrier, each reads any word.
    /// The index is masked, or if `is_tested`, it is a `uint` that gives 0 out of range.
    Exchange {
        variable: usize,
        is_tested: bool,
        /// Whether the word goes through an array of structures, as five multiples of it. It comes out 55 times as large.
        as_record: bool,
        guard: Expr,
        value: Expr,
        from: Expr,
    },
    /// A stage of a sort or a transform. Each item for which `guard` holds mixes `value` into its word of local memory, at
    /// `stride` times its place from `start`, and the old word into the one `reach` further on. After a barrier, it reads.
    Butterfly {
        variable: usize,
        guard: Expr,
        value: Expr,
        stride: usize,
        start: usize,
        reach: usize,
    },
    /// The items before `first` write their words of local memory and read the next's. The rest write theirs a barrier later, in
    /// a branch of their own.
    Roles {
        variable: usize,
        first: usize,
        values: [Expr; 2],
    },
    /// All items read one word of local memory, and then with no barrier between add it to their own.
    Broadcast {
        variable: usize,
        from: usize,
    },
    /// Adds to a word of local memory atomically; after a barrier, reads one.
    Tally {
        variable: usize,
        at: Expr,
        value: Expr,
    },
    Shuffle {
        variable: usize,
        value: Expr,
        lane: Expr,
    },
    Ballot(usize, Expr),
    /// A shuffle of the whole warp, whose lanes come to it on the two sides of a branch, each with a value of its own.
    Meet {
        variable: usize,
        test: Expr,
        values: [Expr; 2],
        lane: Expr,
    },
    /// Writes the item's word of volatile local memory, and with no barrier reads that of a lane of its warp.
    InStep {
        variable: usize,
        value: Expr,
        lane: Expr,
    },
    /// As `Count`, but under a spin-lock.
    Locked(Expr),
    /// Each item waits for the one that is `distance` further on to publish its word, and publishes that plus `value`.
    Relay {
        variable: usize,
        value: Expr,
        distance: usize,
    },
}

#[derive(Clone)]
pub struct Program {
    pub grid: Grid,
    pub number: i32,
    pub layout: Layout,
    pub uses_local: bool,
    pub uses_records: bool,
    /// If the records are not structures but the rows of a flat array, their length.
    pub record_pitch: Option<usize>,
    /// Whether it can tell which items share a warp.
    pub uses_warps: bool,
    /// Whether its grid is flat, and it divides its id into coordinates.
    pub has_rows: bool,
    pub has_costly_branch: bool,
    /// Whether its arguments come in a structure.
    pub is_packed: bool,
    /// Whether `Accumulate` and `Retry` take the word for a `float`, and add an `int` to that.
    pub has_float_sums: bool,
    pub variables: Vec<Int>,
    pub element: Int,
    pub body: Vec<Statement>,
}

impl Display for Int {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let name = ["char", "short", "int", "long"][self.bits.ilog2() as usize - 3];
        write!(out, "{}{name}", if self.signed { "" } else { "u" })
    }
}

fn write_run(out: &mut Formatter, ty: Int, count: usize, at: impl Display) -> Result {
    write!(out, "({{ global const {ty} *run = (global const {ty} *)in + ({at}); 0")?;
    let suffix = if ty.bits == 32 { "l" } else { "" };
    (0..count).try_for_each(|place| write!(out, " + run[{place}] * {}{suffix}", 2 * place + 1))?;
    write!(out, "; }})")
}

impl Display for Expr {
    fn fmt(&self, out: &mut Formatter) -> Result {
        use Operator::*;
        match self {
            Self::Constant(value) => write!(out, "({value})"),
            Self::Number => write!(out, "n"),
            Self::Variable(index) => write!(out, "v{index}"),
            Self::Counter(depth) => write!(out, "i{depth}"),
            Self::LocalId(axis) => write!(out, "(int)get_local_id({axis})"),
            Self::GlobalId(axis) => write!(out, "(int)get_global_id({axis})"),
            Self::GroupId(axis) => write!(out, "(int)get_group_id({axis})"),
            Self::Place => write!(out, "place"),
            Self::Item => write!(out, "item"),
            Self::Affine(a, factor, b) => write!(out, "((int)({a}) * {factor} + (int)({b}))"),
            Self::Select(condition, a, b) => write!(out, "({condition} ? (long){a} : (long){b})"),
            Self::Input(ty, index, at) => write!(out, "input_{ty}_{index}(in, {at})"),
            Self::Either(condition, [a, b]) => write!(out, "(*({condition} ? in + ({a} & 2047) : in + ({b} & 2047)))"),
            Self::Private(at) => write!(out, "p[{at} & {}]", ARRAY_LENGTH - 1),
            Self::Real(double, a, b) => {
                let real = if *double { "double" } else { "float" };
                write!(out, "(int)(({real})(int)({a} & 1023) * ({real})(int)({b} & 255) * 0.25f)")
            }
            Self::Inexact(a) => write!(out, "as_int((float)(int)(({a} & 1023) + n) * 0.1f + (float)(item & 255))"),
            Self::Power(false, a) => write!(out, "as_int(exp2((float)((int)({a} & 511) - 256)))"),
            Self::Power(true, a) => write!(out, "(int)(as_long(exp2(8.0 * ((int)({a} & 511) - 256))) >> 32)"),
            Self::Ring(false, at) => write!(out, "((global const uchar *)in)[(uint){at} - 20u]"),
            Self::Ring(true, at) => {
                write!(out, "((global const uchar *)in + 0x80000000ul)[(int)((uint){at} + 0x7fffffecu)]")
            }
            Self::Pixel(y, x) => write!(out, "(in + clamp((int){y}, 0, 31) * 32)[clamp((int){x}, 0, 31)]"),
            Self::Walk(ty, pitch, row, count) => {
                write!(out, "({{ int start = (int)({row} & 31) * {pitch}, count = {count} & 63; uint all = 0;")?;
                let element = format!("((global const {ty} *)in)[start + t]");
                write!(out, " for (int t = 0; t < count; t++) all = all * 3 + {element}; all; }})")
            }
            Self::Leap(ty, step, end) => {
                write!(out, "({{ uint all = 0; for (int i = item; i < {end}; i += (int){step})")?;
                write!(out, " all = all * 3 + (uint)((global const {ty} *)in)[i]; all; }})")
            }
            Self::Run(ty, count, at) => write_run(out, *ty, *count, format_args!("{at} & 2047")),
            Self::Elements(ty, count, pitch, row, column) => {
                write_run(out, *ty, *count, format_args!("(int){row} * {pitch} + (int){column}"))
            }
            Self::Binary(operator, ty, a, b) => {
                let (a, b) = (format!("({ty}){a}"), format!("({ty}){b}"));
                let unsigned = Int { bits: ty.bits.max(32), signed: false };
                match operator {
                    Add | Subtract | Multiply => {
                        write!(out, "({ty})(({unsigned}){a} {} ({unsigned}){b})", ["+", "-", "*"][*operator as usize])
                    }
                    Divide => write!(out, "divide_{ty}({a}, {b})"),
                    Remainder => write!(out, "remainder_{ty}({a}, {b})"),
                    And | Or | Xor => {
                        write!(out, "({ty})({a} {} {b})", ["&", "|", "^"][*operator as usize - And as usize])
                    }
                    Left => write!(out, "({ty})(({unsigned}){a} << ({b} & {}))", ty.bits - 1),
                    Right => write!(out, "({ty})({a} >> ({b} & {}))", ty.bits - 1),
                    Min => write!(out, "min({a}, {b})"),
                    Max => write!(out, "max({a}, {b})"),
                    _ => write!(out, "({a} {} {b})", ["<", "<=", "==", "!="][*operator as usize - Less as usize]),
                }
            }
        }
    }
}

const PRELUDE: &str = "
#define B barrier(CLK_LOCAL_MEM_FENCE)
#define F mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#ifdef PITCH
#define SET(i, t) for (int c = 0; c < PITCH; c++) m[i * PITCH + c] = (c + 1) * t
#define GET(i) m[i * PITCH] + 2 * m[i * PITCH + 1] + 3 * m[(i + 1) * PITCH + 5 - PITCH - (int)get_work_dim()] \\
    + 4 * m[i * PITCH + get_work_dim()] + 5 * (m + 5)[(int)i * PITCH + 2 - (int)get_work_dim()]
#else
#define SET(i, t) r[i].a = t, r[i].b = 2 * t, r[i].c = 3 * t, r[i].d = 4 * t, r[i].e = 5 * t
#define GET(i) r[i].a + 2 * r[i].b + 3 * r[i].c + 4 * r[i].d + 5 * r[i].e
#endif
#define INPUT(T, I) static T input_##T##_##I(global const uint *in, I i) { \\
    return i >= 0 && i < INPUT_BYTES / sizeof(T) ? ((global const T *)in)[i] : 0; }
#define HELPERS(T) INPUT(T, int) INPUT(T, uint) INPUT(T, long) INPUT(T, uchar) \\
    static T divide_##T(T a, T b) { return b > 0 ? a / b : a; } \\
    static T remainder_##T(T a, T b) { return b > 0 ? a % b : a; }
HELPERS(char) HELPERS(uchar) HELPERS(short) HELPERS(ushort) HELPERS(int) HELPERS(uint) HELPERS(long) HELPERS(ulong)
uint __lw_shuffle(uint mask, uint value, uint lane);
#ifdef PACKED
typedef struct { global uint *out; global const uint *in; int n; } Arguments;
kernel void k(Arguments arguments) {
    global uint *out = arguments.out;
    global const uint *in = arguments.in;
    int n = arguments.n;
#else
kernel void k(global uint *out, global const uint *in, int n) {
#endif
    int place = get_local_linear_id(), item = get_global_linear_id();
    int items = get_global_size(0) * get_global_size(1) * get_global_size(2);
    int size = get_local_size(0) * get_local_size(1) * get_local_size(2);
";

impl Program {
    fn word(&self, field: usize) -> String {
        match self.layout {
            Layout::Planar => format!("out[{field} * items + item]"),
            Layout::Packed => format!("out[item * {FIELDS} + {field}]"),
            Layout::Reversed => format!("out[({field} + 1) * items - 1 - item]"),
        }
    }

    fn write(&self, out: &mut Formatter, body: &[Statement], depth: usize) -> Result {
        use Statement::*;
        let last = LOCAL_WORDS - 1;
        body.iter().try_for_each(|statement| match statement {
            Assign(variable, value) => writeln!(out, "v{variable} = {value};"),
            SetPrivate(at, value) => writeln!(out, "p[{at} & {}] = {value};", ARRAY_LENGTH - 1),
            Sweep { variable, ends: [from, to], value } => {
                let last = ARRAY_LENGTH - 1;
                write!(out, "{{ ulong t = {value}; __auto_type first = p + ({from} & {last}); __auto_type end = p + ({to} & {last}); ")?;
                writeln!(out, "__auto_type at = first; while (at <= end) *at++ += t; v{variable} = at - first; }}")
            }
            Output(field, value) => writeln!(out, "{} += (uint){value};", self.word(*field)),
            Accumulate(field, value) if self.has_float_sums => {
                let place = self.word(*field);
                writeln!(out, "__atomic_fetch_add((global float *)&{place}, (float)(int){value}, __ATOMIC_RELAXED);")
            }
            Accumulate(field, value) => writeln!(out, "atomic_add(&{}, (uint){value});", self.word(*field)),
            Retry(field, value) => {
                write!(out, "{{ global uint *at = &{}; uint t = {value}, old = t, seen; ", self.word(*field))?;
                let sum = if self.has_float_sums { "as_uint(as_float(old) + (int)t)" } else { "old + t" };
                writeln!(out, "while ((seen = atomic_cmpxchg(at, old, {sum})) != old) old = seen; }}")
            }
            Contend(value) => {
                write!(out, "{{ global uint *at = out + {FIELDS} * items; uint t = {value}, old = t, seen; ")?;
                writeln!(out, "while ((seen = atomic_cmpxchg(at, old, (old ^ t) + (old & t) * (n < 0 ? 3 : 2))) != old) old = seen; }}")
            }
            Limit { variable, field, operator, value } => {
                let name = format!("{operator:?}").to_lowercase();
                writeln!(out, "v{variable} = atomic_{name}(&{}, (uint){value});", self.word(*field))
            }
            Vector { bytes, order: [a, b, c, d], index, factor } => {
                let (ty, count) = if *bytes { ("uchar", INPUT_WORDS) } else { ("uint", INPUT_WORDS / 4) };
                write!(out, "{{ uint4 t = convert_uint4(((global const {ty}4 *)in)[{index} & {}]);", count - 1)?;
                write!(out, " t = t.s{a}{b}{c}{d} * (uint){factor} + t;")?;
                (0..FIELDS).try_for_each(|field| write!(out, " uint w{field} = {};", self.word(field)))?;
                (0..FIELDS).try_for_each(|field| write!(out, " {} = w{field} + t.s{field};", self.word(field)))?;
                writeln!(out, " }}")
            }
            Sums { variable, count, steps, start } => {
                write!(out, "{{ int at = {start} & 255, steps = {steps} & 7; uint all = 0;")?;
                (0..*count).try_for_each(|sum| write!(out, " float f{sum} = {sum};"))?;
                write!(
                    out,
                    " for (int t = 0; t < steps; t++) {{ global const uchar *a = (global const uchar *)in + t;"
                )?;
                (0..*count).try_for_each(|sum| {
                    write!(out, " f{sum} += (float)a[{}] * (float)a[at + {}];", sum / 4, sum % 4)
                })?;
                write!(out, " }}")?;
                (0..*count).try_for_each(|sum| write!(out, " all = all * 3 + (int)f{sum};"))?;
                writeln!(out, " v{variable} = all; }}")
            }
            Count(value) => writeln!(out, "atomic_add(out + {FIELDS} * items, (uint){value});"),
            If(condition, then, otherwise) => {
                writeln!(out, "if ({condition}) {{")?;
                self.write(out, then, depth)?;
                writeln!(out, "}} else {{")?;
                self.write(out, otherwise, depth)?;
                writeln!(out, "}}")
            }
            Loop { start, end, step, body } => {
                writeln!(out, "for (int i{depth} = {start} & 7; i{depth} < (int)({end} & 15); i{depth} += {step}) {{")?;
                self.write(out, body, depth + 1)?;
                writeln!(out, "}}")
            }
            Break => writeln!(out, "break;"),
            Continue => writeln!(out, "continue;"),
            Return => writeln!(out, "return;"),
            Exchange { variable, as_record: true, guard, value, from, .. } => {
                write!(out, "if ({guard}) {{ uint t = {value}; SET(place, t); }} B; {{ uint at = {from} & {last}; ")?;
                writeln!(out, "v{variable} = GET(at); }} B;")
            }
            Exchange { variable, is_tested, guard, value, from, .. } => {
                write!(out, "if ({guard}) s[place] = {value}; B; ")?;
                match is_tested {
                    true => writeln!(out, "{{ uint at = {from}; v{variable} = at <= {last} ? s[at] : 0; }} B;"),
                    false => writeln!(out, "v{variable} = s[{from} & {last}]; B;"),
                }
            }
            Meet { variable, test, values: [a, b], lane } => {
                write!(out, "{{ uint lane = {lane} & 31, here = sub_group_ballot(1).x, got; if ({test}) ")?;
                write!(out, "{{ got = __lw_shuffle(-1, {a}, lane); {} += 1; }} ", self.word(0))?;
                write!(out, "else {{ {} += 1; got = __lw_shuffle(-1, {b}, lane) + 7; }} ", self.word(1))?;
                writeln!(out, "v{variable} = here >> lane & 1 ? got : 0; }}")
            }
            InStep { variable, value, lane } => {
                writeln!(out, "w[place] = {value}; v{variable} = w[place & ~31 | {lane} & 31];")
            }
            Locked(value) => {
                write!(out, "{{ uint t = {value}; while (atomic_cmpxchg(&lock, 0, 1)); ")?;
                writeln!(out, "((volatile global uint *)out)[{FIELDS} * items] += t; F; atomic_xchg(&lock, 0); }}")
            }
            Relay { variable, value, distance } => {
                write!(out, "{{ uint t = {value}; ready[place] = 0; B; if (place + {distance} < size) ")?;
                write!(out, "{{ while (!ready[place + {distance}]); F; t += s[place + {distance}]; }} ")?;
                writeln!(out, "s[place] = t; F; ready[place] = 1; v{variable} = t; B; }}")
            }
            Butterfly { variable, guard, value, stride, start, reach } => {
                write!(out, "{{ uint at = {stride} * place + {start}; if (at + {reach} <= {last} && {guard}) ")?;
                write!(out, "{{ uint a = s[at], b = s[at + {reach}]; s[at] = b + (uint){value}; ")?;
                writeln!(out, "if ({reach}) s[at + {reach}] = a ^ b; }} }} B; v{variable} = s[place]; B;")
            }
            Roles { variable, first, values: [a, b] } => {
                write!(out, "if (place < {first}) {{ s[place] = {a}; B; v{variable} = s[(place + 1) % min(size, {first})]; B; }} ")?;
                writeln!(out, "else {{ uint t = {b}; B; s[place] = t; B; v{variable} = 3 * t; }} B;")
            }
            Staged(stage) => write!(out, "B; ").and_then(|()| self.write(out, std::slice::from_ref(stage), depth)),
            Maze { variable, entry, ways } => {
                let labels = Vec::from_iter((0..=ways.len()).map(|place| format!("p{place}")));
                write!(out, "{{ __label__ {}; uint t = v{variable}, steps = 0; switch ({entry} & 3) {{", labels.join(", "))?;
                (1..ways.len().min(4)).try_for_each(|place| write!(out, " case {place}: goto p{place};"))?;
                writeln!(out, " }}")?;
                for (place, [set, clear]) in ways.iter().enumerate() {
                    write!(out, "p{place}: t = t * 3 + in[{place}]; if (++steps == 12) goto p{}; ", ways.len())?;
                    writeln!(out, "if (t >> {place} & 1) goto p{set}; goto p{clear};")?;
                }
                writeln!(out, "p{}: v{variable} = t + steps; }}", ways.len())
            }
            Broadcast { variable, from } => writeln!(out, "B; s[place] += s[{from}]; B; v{variable} = s[place]; B;"),
            Tally { variable, at, value } => {
                writeln!(out, "atomic_add(s + ({at} & {last}), (uint){value}); B; v{variable} = s[place]; B;")
            }
            Shuffle { variable, value, lane } => {
                write!(out, "{{ uint lane = {lane} & 31, here = sub_group_ballot(1).x;")?;
                writeln!(
                    out,
                    " uint got = sub_group_shuffle((uint){value}, lane); v{variable} = here >> lane & 1 ? got : 0; }}"
                )
            }
            Ballot(variable, vote) => writeln!(out, "v{variable} = sub_group_ballot({vote} != 0).x;"),
        })
    }
}

impl Display for Program {
    fn fmt(&self, out: &mut Formatter) -> Result {
        if self.is_packed {
            writeln!(out, "#define PACKED")?;
        }
        self.record_pitch.into_iter().try_for_each(|pitch| writeln!(out, "#define PITCH {pitch}"))?;
        writeln!(out, "#define INPUT_BYTES {}{PRELUDE}", 4 * INPUT_WORDS)?;
        if self.uses_local {
            writeln!(out, "local uint s[{LOCAL_WORDS}], lock, plain[2][{LOCAL_WORDS}];")?;
            writeln!(out, "local struct {{ uint a, b, c, d, e; }} r[{LOCAL_WORDS}];")?;
            self.record_pitch.into_iter().try_for_each(|_| writeln!(out, "local uint m[{LOCAL_WORDS} * PITCH];"))?;
            if self.uses_records {
                writeln!(out, "for (int i = place; i < {LOCAL_WORDS}; i += size) SET(i, i);")?;
            }
            writeln!(out, "volatile local uint *w = plain[0], *ready = plain[1]; if (place == 0) lock = 0;")?;
            writeln!(
                out,
                "for (int i = place; i < {LOCAL_WORDS}; i += size) s[i] = plain[0][i] = i, plain[1][i] = 1; B;"
            )?;
        }
        writeln!(out, "{} p[{ARRAY_LENGTH}] = {{0}};", self.element)?;
        self.variables.iter().enumerate().try_for_each(|(index, ty)| writeln!(out, "{ty} v{index} = {index};"))?;
        self.write(out, &self.body, 0)?;
        writeln!(out, "}}")
    }
}
