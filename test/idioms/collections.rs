// Vectors of several types, enums, trait objects, maps and sorting in Rust.
// REQUIRES: rustc
// RUN: bash %S/../support/build_rust %fluxion-opt %s %t && %t
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ffi::c_void;

extern "C" {
    fn __enzyme_autodiff(function: *const c_void, ...);
    fn __enzyme_fwddiff(function: *const c_void, ...) -> f64;
}

extern "C" fn vectors(x: &[f64; 4]) -> f64 {
    let (mut rows, mut weights, mut order) = (Vec::new(), Vec::new(), Vec::new());
    for i in 0..9 {
        rows.push(x.iter().map(|v| (v * (i + 1) as f64).sin()).collect::<Vec<_>>());
        weights.push(0.5f32 * i as f32);
        order.push((i, x[i % 4] * rows[i][1]));
    }
    order.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut window: VecDeque<f64> = x.iter().copied().collect();
    let mut sum = 0.0;
    for (i, value) in order {
        window.push_back(value.max(-0.3));
        let pairs: f64 = rows[i].windows(2).map(|w| w[0] * w[1].abs()).sum();
        sum = sum / 2.0 + pairs * weights[i] as f64 * window.pop_front().unwrap();
    }
    sum
}

enum Expression {
    Number(f64),
    Product(Box<Expression>, Box<Expression>),
    Apply(Box<dyn Fn(f64) -> f64>, Box<Expression>),
}

impl Expression {
    fn value(&self) -> Option<f64> {
        Some(match self {
            Self::Number(v) => Some(*v).filter(|v| v.is_finite())?,
            Self::Product(a, b) => a.value()? * b.value()?,
            Self::Apply(f, a) => f(a.value()?),
        })
    }
}

extern "C" fn tree(x: &[f64; 4]) -> f64 {
    let mut e = Expression::Number(x[0]);
    for &v in &x[1..] {
        let product = Expression::Product(Box::new(e), Box::new(Expression::Number(v)));
        e = Expression::Apply(Box::new(move |t| (t + v).tanh()), Box::new(product));
    }
    e.value().unwrap_or(0.0)
}

extern "C" fn maps(x: &[f64; 4]) -> f64 {
    let (mut hashed, mut sorted) = (HashMap::new(), BTreeMap::new());
    for i in 0..30 {
        *hashed.entry(i % 11).or_insert(1.0) *= x[i % 4];
        sorted.insert(i * 7 % 30, x[i % 4] * hashed[&(i % 11)]);
    }
    sorted.values().fold(0.0, |sum, v| sum / 2.0 + v)
}

#[derive(Clone)]
struct Named {
    name: String,
    value: f64,
}

extern "C" fn named(x: &[f64; 4]) -> f64 {
    let all: Vec<_> = x.iter().map(|&value| Named { name: format!("{value:.0}"), value }).collect();
    all.clone().iter().map(|n| n.value * n.name.len() as f64).product()
}

macro_rules! check {
    ($f:ident) => {
        let (x, mut slopes) = ([0.7, -1.3, 0.43, 2.11], [0.0f64; 4]);
        unsafe { __enzyme_autodiff($f as *const c_void, &x, &mut slopes) };
        for i in 0..4 {
            let direction: [f64; 4] = std::array::from_fn(|k| if k == i { 1.0 } else { 0.0 });
            let at = |h: f64| $f(&std::array::from_fn(|k| x[k] + h * direction[k]));
            let wanted = (8.0 * (at(1e-4) - at(-1e-4)) - at(2e-4) + at(-2e-4)) / 12e-4;
            for got in [slopes[i], unsafe { __enzyme_fwddiff($f as *const c_void, &x, &direction) }] {
                let tolerance = 1e-7 * wanted.abs().max(1.0);
                assert!((got - wanted).abs() < tolerance, "{}: {got} {wanted}", stringify!($f));
            }
        }
    };
}

fn main() {
    check!(vectors);
    check!(tree);
    check!(maps);
    check!(named);
}
