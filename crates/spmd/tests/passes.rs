//! Each pass on a small kernel, judged by the IR that it leaves.

use lanewise_spmd::{Gathers, Inspection, Machine, Options, work_group_function};

const MACHINE: Machine = Machine {
    vector_bytes: 32,
    vector_registers: 16,
    masked_access: true,
    mask_registers: false,
    follows_masked_loads: false,
    cheap_masked_stores: false,
    scatters: false,
    rotates: false,
    converts_longs: false,
    ternary_logic: false,
    permutes: true,
    permutes_pairs: false,
    compresses: false,
    exchanges_slices: true,
    gathers: Gathers::Slow,
    word_lookup: None,
    byte_lookup: None,
    root_by_products: None,
    saturate_to_words: None,
    scale: None,
};

const DECLARATIONS: &str = "
declare i32 @spmd.LocalId.0(i32)
declare void @spmd.Barrier.0()
declare i32 @spmd.Shuffle.0(i32, i32, i32)";

/// The IR after a pass. The body has the item's id in `%x`, and its own words of global and local memory in `%own` and
/// `%shared`.
fn after(pass: &str, options: Options, body: &str) -> String {
    let text = format!(
        "{DECLARATIONS}
        define void @item(ptr addrspace(1) %global, ptr addrspace(3) %local) {{
        entry:
          %x = call i32 @spmd.LocalId.0(i32 0)
          %own = getelementptr i32, ptr addrspace(1) %global, i32 %x
          %shared = getelementptr i32, ptr addrspace(3) %local, i32 %x
          {}
          ret void
        }}",
        body.replace("; ", "\n")
    );
    llvm::scoped(|| {
        let module = llvm::Module::from_text(&text).unwrap();
        let options = Options { group_size: options.group_size.or(Some([64, 1, 1])), ..options };
        let inspection = Inspection { verifies: true, lists_after: Some(pass) };
        let group = work_group_function(&module, module.function("item").unwrap(), &MACHINE, &options, inspection);
        module.verify().unwrap();
        group.unwrap().listing
    })
}

#[track_caller]
fn expect(listing: &str, counts: &[(&str, usize)]) {
    for &(text, count) in counts {
        assert_eq!(listing.matches(text).count(), count, "`{text}` in\n{listing}");
    }
}

const WRITE: &str = "store i32 %x, ptr addrspace(3) %shared";
const READ: &str = "%v = load i32, ptr addrspace(3) %local; store i32 %v, ptr addrspace(1) %own";
const BARRIER: &str = "call void @spmd.Barrier.0()";

#[test]
fn lock_step_marks_a_read_after_a_write_until_a_barrier() {
    let options = Options { lock_step: true, ..Options::default() };
    expect(&after("lock-step", options, &format!("{WRITE}; {READ}")), &[("load.owned.in_step", 1), ("in_step", 1)]);
    expect(&after("lock-step", options, &format!("{WRITE}; {BARRIER}; {READ}")), &[("in_step", 0)]);
    expect(&after("lock-step", Options::default(), &format!("{WRITE}; {READ}")), &[("in_step", 0)]);
}

#[test]
fn lock_step_leaves_items_that_keep_to_their_own_cells() {
    // A word is stored at `x * step + first`, and then one of this type read at `x * step + second`.
    let meets = |size: [u32; 3], step: i32, [first, second]: [i32; 2], ty: &str| {
        let at = |name: &str, offset| {
            format!(
                "%{name}i = add i32 %m, {offset}; %{name} = getelementptr i8, ptr addrspace(3) %local, i32 %{name}i"
            )
        };
        let (to, from) = (at("to", first), at("from", second));
        let body = format!(
            "%m = mul i32 %x, {step}; {to}; {from}; store i32 %x, ptr addrspace(3) %to
            %v = load {ty}, ptr addrspace(3) %from; store {ty} %v, ptr addrspace(1) %own"
        );
        after("lock-step", Options { lock_step: true, group_size: Some(size), ..Options::default() }, &body)
            .contains("in_step")
    };
    for (step, offsets) in [(4, [0, 0]), (-4, [252, 252]), (12, [0, 8]), (4, [0, 256]), (8, [516, 0])] {
        assert!(!meets([64, 1, 1], step, offsets, "i32"), "{step} {offsets:?}");
    }
    assert!(meets([32, 2, 1], 4, [0, 0], "i32") && meets([64, 1, 1], 4, [0, 0], "i64"));
    // Whenever one item reads a byte that another wrote.
    for (step, first, second) in (-9..=9).flat_map(|step| (0..48).map(move |second| (step, 7, second))) {
        let overlap = |writer: i32, reader: i32| (writer * step + first).abs_diff(reader * step + second) < 4;
        if (0..4).any(|writer| (0..4).any(|reader| reader != writer && overlap(writer, reader))) {
            assert!(meets([4, 1, 1], step, [first, second], "i32"), "{step} {second}");
        }
    }
}

#[test]
fn a_private_array_moves_to_the_scratch_memory() {
    let body = "%a = alloca [4 x i32]; %p = getelementptr i32, ptr %a, i32 %x; store i32 1, ptr %p";
    expect(&after("import", Options::default(), body), &[("alloca", 1)]);
    expect(&after("private", Options::default(), body), &[("alloca", 0), ("privateindex", 1), ("store.owned", 1)]);
}

#[test]
fn lanes_run_along_the_axis_that_is_consecutive_in_memory() {
    let body = "%y = call i32 @spmd.LocalId.0(i32 1); \
        %p = getelementptr [64 x i32], ptr addrspace(1) %global, i32 %x, i32 %y; store i32 %y, ptr addrspace(1) %p";
    let options = Options { group_size: Some([8, 16, 1]), ..Options::default() };
    expect(&after("tile", options, body), &[("tile 8x2x2", 1)]);
    expect(&after("tile", Options { lane_axis: Some(0), ..options }, body), &[("tile 8x1x4", 1)]);
}

#[test]
fn an_address_under_a_test_of_the_id_no_longer_varies() {
    let body = "%is = icmp eq i32 %x, 7; br i1 %is, label %one, label %all; one:; store i32 %x, ptr addrspace(1) %own; \
        br label %all; all:; store i32 %x, ptr addrspace(3) %shared";
    let listing = after("pin", Options::default(), body);
    expect(listing.lines().find(|line| line.contains("store.global")).unwrap(), &[(", 7", 1)]);
    expect(listing.split("  b0").nth(1).unwrap(), &[("index", 1)]);
}

#[test]
fn a_test_of_the_warp_trims_a_region() {
    let body = format!(
        "%w = lshr i32 %x, 5; %is = icmp eq i32 %w, 0; br i1 %is, label %one, label %all; one:; {WRITE}; br label %all; all:"
    );
    expect(&after("trim", Options::default(), &body), &[("x < 32", 1)]);
}

#[test]
fn regions_that_are_unrolled_get_tiles_of_one_vector() {
    let (hot, body) =
        (Options { hot: true, in_flight: Some(4), ..Options::default() }, format!("{WRITE}; {BARRIER}; {READ}"));
    expect(&after("unroll", hot, &body), &[("tile 8x4x1", 2)]);
    expect(&after("unroll", Options { unrolls_group: true, ..hot }, &body), &[("tile 8x1x1", 2)]);
}

#[test]
fn a_group_with_much_to_do_lane_by_lane_is_not_unrolled() {
    let options = Options {
        hot: true,
        in_flight: Some(4),
        unrolls_group: true,
        group_size: Some([1024, 1, 1]),
        ..Options::default()
    };
    let count = |step| format!("%old{step} = atomicrmw add ptr addrspace(3) %shared, i32 1 monotonic; ");
    let body = format!("{}{BARRIER}; {READ}", (0..8).map(count).collect::<String>());
    expect(&after("unroll", options, &body), &[("tile 8x1x1", 0)]);
}

#[test]
fn a_loaded_value_crosses_a_cut_in_an_array_and_an_id_is_computed_again() {
    let body = format!("%v = load i32, ptr addrspace(1) %own; {BARRIER}; store i32 %v, ptr addrspace(3) %shared");
    let counts = [("region", 3), ("yield to region 1", 1), ("store.context", 1), ("load.context", 1), ("localid", 2)];
    expect(&after("cut", Options::default(), &body), &counts);
}

#[test]
fn items_that_leave_a_value_alone_do_not_store_it_and_are_trimmed() {
    let body = format!(
        "%v = load i32, ptr addrspace(1) %own; {BARRIER}; br label %test; test: %c = icmp ult i32 %x, 4; \
        br i1 %c, label %then, label %end; then: %w = load i32, ptr addrspace(3) %shared; br label %end; \
        end: %p = phi i32 [%v, %test], [%w, %then]; {BARRIER}; store i32 %p, ptr addrspace(1) %own"
    );
    expect(&after("cut", Options::default(), &body), &[("phi", 1), ("load.context", 2)]);
    expect(&after("tile", Options::default(), &body), &[("phi", 0), ("load.context", 1), ("x < 4", 1)]);
}

#[test]
fn what_crosses_a_cut_is_stored_before_the_next_is_made() {
    let body = format!(
        "%v = load i32, ptr addrspace(1) %own; %a = mul i32 %v, 3; %b = xor i32 %v, 5; {BARRIER}; \
        store i32 %a, ptr addrspace(1) %own; store i32 %b, ptr addrspace(3) %shared"
    );
    let listing = after("hoist", Options { hot: true, ..Options::default() }, &body);
    assert!(listing.find("store.context") < listing.find("xor"), "{listing}");
}

#[test]
fn a_kernel_too_large_for_two_vectors_gets_them_if_one_would_only_wait() {
    let tile = |distance: usize| {
        let step = |at: usize| format!("%f{at} = fmul float %f{}, %f0", at.saturating_sub(distance));
        let steps: Vec<String> = (1..=2000).map(step).collect();
        let sum = |at: usize| format!("%s{at} = fadd float %s{}, %f{}", at - 1, 2000 - at);
        let sums: Vec<String> = (1..=distance).map(sum).collect();
        let body = format!(
            "%f0 = load float, ptr addrspace(1) %own; {}; %s0 = fneg float %f2000; {}; store float %s{distance}, ptr addrspace(1) %own",
            steps.join("; "),
            sums.join("; ")
        );
        after("tile", Options::default(), &body)
    };
    expect(&tile(1), &[("tile 8x2x1", 1)]);
    expect(&tile(20), &[("tile 8x1x1", 1)]);
}

#[test]
fn a_guard_bounds_the_items_and_the_tile() {
    let body =
        format!("%c = icmp ult i32 %x, 4; br i1 %c, label %then, label %end; then: {WRITE}; br label %end; end:");
    expect(&after("tile", Options::default(), &body), &[("tile 4x1x1, x < 4", 1)]);
}

#[test]
fn a_loop_that_waits_parks_and_one_that_retries_does_not() {
    let polls = |test: &str| {
        format!(
            "br label %top; top: %old = phi i32 [0, %entry], [%v, %top]; {test}; br i1 %c, label %end, label %top; end:"
        )
    };
    let waits = polls("%v = load volatile i32, ptr addrspace(3) %local; %c = icmp ne i32 %v, 0");
    expect(&after("park", Options::default(), &waits), &[("SpinLock", 1), ("resume", 1), ("park", 2)]);
    let retries = polls(
        "%pair = cmpxchg ptr addrspace(1) %global, i32 %old, i32 %x monotonic monotonic; \
        %v = extractvalue { i32, i1 } %pair, 0; %c = extractvalue { i32, i1 } %pair, 1",
    );
    expect(&after("park", Options::default(), &retries), &[("SpinLock", 1), ("resume", 0)]);
}

#[test]
fn shuffles_park_only_if_a_warp_may_come_to_them_apart() {
    let sides = |bound: u32| {
        let side = |name: &str| {
            format!(
                "{name}: %{name}.v = call i32 @spmd.Shuffle.0(i32 -1, i32 %x, i32 0); \
                store i32 %{name}.v, ptr addrspace(1) %own; br label %end"
            )
        };
        format!("%c = icmp ult i32 %x, {bound}; br i1 %c, label %a, label %b; {}; {}; end:", side("a"), side("b"))
    };
    expect(&after("park", Options::default(), &sides(16)), &[("LockStep", 1), ("resume", 2)]);
    expect(&after("park", Options::default(), &sides(32)), &[("LockStep", 1), ("resume", 0)]);
}

#[test]
fn a_kernel_is_split_unless_its_items_meet_or_have_long_private_arrays() {
    let plane = |at: usize| {
        format!(
            "%p{at} = getelementptr [4096 x i32], ptr addrspace(1) %own, i32 {at}; store i32 %x, ptr addrspace(1) %p{at}"
        )
    };
    let planes = (0..40).map(plane).collect::<Vec<_>>().join("; ");
    let options = Options { hot: true, ..Options::default() };
    let cuts = |first: &str| after("fission", options, &format!("{first}; {planes}")).matches("barrier").count();
    let array = "%a = alloca [999 x i32]; %e = getelementptr i32, ptr %a, i32 %x; store i32 1, ptr %e";
    assert_eq!(["", array, "%old = atomicrmw add ptr addrspace(1) %global, i32 1 monotonic"].map(cuts), [3, 0, 0]);
}
