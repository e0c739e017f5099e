//! Random statements.

use super::{Generator, Scope, VARIABLES, binary};
use crate::random::program::Operator::*;
use crate::random::program::{Expr, FIELDS, INT, Statement, UINT};

impl Generator<'_> {
    /// A step of a kernel that goes through many planes: it reads one, or adds to one.
    pub(super) fn plane_step(&mut self, scope: &Scope) -> Statement {
        let [kept, other] = [(); 2].map(|()| self.random.usize(..VARIABLES));
        let place = binary(Add, INT, Expr::LocalId(0), Expr::Constant(self.random.i64(0..15) * 256));
        let read = Expr::Elements(UINT, 1, 0, Expr::Constant(0).into(), place.into());
        let mixed = binary(self.pick([Add, Xor, Multiply]), UINT, Expr::Variable(other), read);
        match self.random.u32(..8) {
            0 => self.statement(&Scope { depth: 2, ..scope.clone() }),
            1..=3 => Statement::Output(self.random.usize(..FIELDS), mixed),
            _ => Statement::Assign(kept, mixed),
        }
    }

    /// A little work for all, and much for those that data picks.
    pub(super) fn costly_branch(&mut self, scope: &Scope) -> Vec<Statement> {
        let mut steps = |count: usize, depth: u32| -> Vec<Statement> {
            (0..count).map(|step| Statement::Assign(step % VARIABLES, self.value(scope, depth))).collect()
        };
        let (before, mut costly) = (steps(3, 0), steps(VARIABLES, 2));
        costly.push(self.statement(&Scope { together: false, depth: 1, ..scope.clone() }));
        let early_end = Statement::If(self.condition(scope), vec![Statement::Return], Vec::new());
        let branch = Statement::If(self.test_of_data(scope), costly, Vec::new());
        before.into_iter().chain(self.random.bool().then_some(early_end)).chain([branch]).collect()
    }

    pub(super) fn block(&mut self, scope: &Scope, most: usize) -> Vec<Statement> {
        (0..self.random.usize(most / 3..=most)).map(|_| self.statement(scope)).collect()
    }

    /// A short step between barriers, as in a scan, a sort or a transform.
    pub(super) fn stage(&mut self, scope: &Scope) -> Statement {
        let (variable, value) = (self.random.usize(..VARIABLES), self.value(scope, 0));
        let guard = match self.random.u32(..3) {
            0 => Expr::Constant(1),
            1 => binary(And, INT, Expr::Variable(variable), Expr::Constant(self.pick([1, 7]))),
            _ => self.condition(scope),
        };
        if self.random.bool() {
            let from = binary(self.pick([Add, Subtract, Xor]), UINT, Expr::Place, self.small());
            return Statement::Exchange {
                variable,
                is_tested: self.random.bool(),
                as_record: false,
                guard,
                value,
                from,
            };
        }
        let stride = self.pick([1, 2, 2, 3, 4, 8]);
        let (start, reach) = (self.pick([0, 0, 1, 3, 8]), self.random.usize(..stride));
        Statement::Butterfly { variable, guard, value, stride, start, reach }
    }

    pub(super) fn statement(&mut self, scope: &Scope) -> Statement {
        let variable = self.random.usize(..VARIABLES);
        let inner = Scope { depth: scope.depth + 1, ..scope.clone() };
        let (is_uniform, may_retry) = (self.random.bool(), !self.uses_warps && !self.skips_barriers);
        match self.random.u32(..30) {
            9..=12 | 22..=27 if self.skips_barriers && !scope.has_rival => Statement::Staged(self.stage(scope).into()),
            0..=2 if scope.depth < 3 => {
                let condition = if is_uniform {
                    binary(Less, INT, self.uniform(scope), self.uniform(scope))
                } else {
                    self.parting(scope)
                };
                let inner = Scope { together: scope.together && is_uniform, ..inner };
                let second = Scope { has_rival: inner.has_rival || !is_uniform, ..inner.clone() };
                Statement::If(condition, self.block(&inner, 3), self.block(&second, 2))
            }
            3..=5 if scope.depth < 3 => {
                let (start, end) = if is_uniform {
                    (self.uniform(scope), self.uniform(scope))
                } else {
                    (if self.skips_barriers { self.parting(scope) } else { self.index(scope, 0) }, self.value(scope, 1))
                };
                let may_leave = !is_uniform || self.random.u32(..3) == 0;
                let counters = [&scope.counters[..], &[is_uniform]].concat();
                let body =
                    self.block(&Scope { counters, together: scope.together && !may_leave, may_leave, ..inner }, 4);
                Statement::Loop { start, end, step: self.pick([1, 2, 3]), body }
            }
            6 | 7 if !scope.counters.is_empty() => {
                let condition = if scope.may_leave {
                    self.parting(scope)
                } else {
                    binary(Equal, INT, self.uniform(scope), self.uniform(scope))
                };
                let may = scope.may_leave || scope.together;
                Statement::If(
                    condition,
                    may.then(|| self.pick([Statement::Break, Statement::Continue])).into_iter().collect(),
                    Vec::new(),
                )
            }
            8 if self.random.bool() => {
                let condition = binary(And, INT, self.parting(scope), self.parting(scope));
                Statement::If(
                    condition,
                    vec![Statement::Output(0, Expr::Variable(variable)), Statement::Return]
                        .split_off(self.random.usize(..2)),
                    Vec::new(),
                )
            }
            9..=11 if scope.together && self.uses_local => {
                let guard = if is_uniform { Expr::Constant(1) } else { self.condition(scope) };
                let is_tested = self.random.bool();
                let from = match is_tested && self.random.bool() {
                    true => binary(Subtract, UINT, self.id(), self.uniform(scope)),
                    false => self.index(scope, 1),
                };
                let as_record = self.uses_records && !is_tested;
                Statement::Exchange { variable, is_tested, as_record, guard, value: self.value(scope, 1), from }
            }
            12 if scope.together && self.uses_local => {
                Statement::Tally { variable, at: self.value(scope, 1), value: self.value(scope, 0) }
            }
            13 | 14 if self.uses_warps => {
                let lane = if is_uniform {
                    self.value(scope, 0)
                } else {
                    binary(self.pick([Add, Xor]), INT, Expr::Place, self.small())
                };
                Statement::Shuffle { variable, value: self.value(scope, 1), lane }
            }
            13 => {
                let places = self.random.usize(2..7);
                let ways = (0..places).map(|_| [(); 2].map(|()| self.random.usize(..=places))).collect();
                Statement::Maze { variable, entry: self.value(scope, 0), ways }
            }
            15 if self.uses_warps => Statement::Ballot(variable, self.condition(scope)),
            14 => {
                Statement::Sweep { variable, ends: [(); 2].map(|()| self.value(scope, 0)), value: self.value(scope, 1) }
            }
            16 => Statement::SetPrivate(self.value(scope, 0), self.value(scope, 1)),
            17 if is_uniform => {
                let update =
                    |field| Statement::Output(if self.random.u32(..6) == 0 { 1 } else { field }, self.value(scope, 0));
                Statement::If(Expr::Constant(1), (0..FIELDS).map(update).collect(), Vec::new())
            }
            17 => Statement::Output(self.random.usize(..FIELDS), self.value(scope, 2)),
            18 if is_uniform => Statement::Vector {
                bytes: self.random.bool(),
                order: [3, 2, 0, 1],
                index: self.index(scope, 1),
                factor: self.value(scope, 0),
            },
            19 if self.random.u32(..3) == 0 => {
                let steps = if self.random.u32(..4) == 0 { self.id() } else { self.uniform(scope) };
                Statement::Sums { variable, count: self.pick([3, 8, 16]), steps, start: self.index(scope, 0) }
            }
            20 if is_uniform => Statement::Vector {
                bytes: self.random.bool(),
                order: self.pick([[0, 1, 2, 3], [0, 1, 2, 3], [0, 1, 3, 2], [0; 4]]),
                index: Expr::Place,
                factor: if self.random.u32(..4) == 0 { self.id() } else { self.uniform(scope) },
            },
            22 | 23 if scope.together && self.uses_warps => {
                let (test, values) = (self.condition(scope), [(); 2].map(|()| self.value(scope, 1)));
                Statement::Meet { variable, test, values, lane: self.value(scope, 0) }
            }
            24 if self.uses_local && self.uses_warps && !scope.has_rival => {
                Statement::InStep { variable, value: self.value(scope, 1), lane: self.index(scope, 0) }
            }
            25 | 26 if self.polls => Statement::Locked(self.value(scope, 1)),
            27 if scope.together && self.polls => {
                Statement::Relay { variable, value: self.value(scope, 1), distance: self.pick([1, 5, 32, 40]) }
            }
            28 | 29 if scope.together && self.has_roles => {
                let values = [(); 2].map(|()| self.value(scope, 1));
                Statement::Roles { variable, first: self.pick([1, 7, 32, 64]), values }
            }
            29 if scope.together && self.uses_local => Statement::Broadcast { variable, from: self.pick([0, 5, 31]) },
            18 | 21 if self.plane.is_some() => Statement::Assign(variable, self.stencil(scope)),
            21 if is_uniform => {
                let update = if self.random.bool() && may_retry { Statement::Retry } else { Statement::Accumulate };
                update(self.random.usize(..FIELDS), self.value(scope, 1))
            }
            21 => {
                let (field, operator) = (self.random.usize(..FIELDS), self.pick([Min, Max, Max, And, Or]));
                // A loop that sets bits may be taking a lock, and which lanes are active while that is held is not defined.
                let may_lock = self.uses_warps && !scope.counters.is_empty() && matches!(operator, And | Or);
                let operator = if may_lock { Min } else { operator };
                Statement::Limit { variable, field, operator, value: self.value(scope, 1) }
            }
            20 if self.plane.is_none() && may_retry && !self.polls => Statement::Contend(self.value(scope, 1)),
            18 => Statement::Count(self.value(scope, 1)),
            _ => Statement::Assign(variable, self.value(scope, 2)),
        }
    }
}
