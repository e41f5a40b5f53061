//! Fits the rates of an SEIR epidemic to daily case counts by gradient descent.
//! docs/rust.md says how to build it.

use std::ffi::c_void;

extern "C" {
    static enzyme_const: i32;
    static enzyme_dup: i32;
    fn __enzyme_autodiff(function: *const c_void, ...);
}

/// The shares of a population that are susceptible, exposed and infectious.
type State = [f64; 3];

struct Epidemic {
    contact: f64,
    incubation: f64,
    recovery: f64,
}

impl Epidemic {
    fn flow(&self, [s, e, i]: State) -> State {
        let (infections, onsets) = (self.contact * s * i, self.incubation * e);
        [-infections, infections - onsets, onsets - self.recovery * i]
    }

    /// One step of the midpoint rule.
    fn step(&self, y: State, dt: f64) -> State {
        let moved = |slope: State, by: f64| std::array::from_fn(|k| y[k] + by * slope[k]);
        moved(self.flow(moved(self.flow(y), dt / 2.0)), dt)
    }
}

/// The infectious share on each day, for the logarithms of the three rates.
fn simulate(log_rates: &[f64], days: usize) -> Vec<f64> {
    let rates: Vec<f64> = log_rates.iter().map(|r| r.exp()).collect();
    let model = Epidemic { contact: rates[0], incubation: rates[1], recovery: rates[2] };
    let mut state = [0.99, 0.0, 0.01];
    let mut curve = Vec::new();
    for _ in 0..days {
        state = (0..4).fold(state, |y, _| model.step(y, 0.25));
        curve.push(state[2]);
    }
    curve
}

fn misfit(log_rates: &[f64], cases: &[f64]) -> f64 {
    let curve = simulate(log_rates, cases.len());
    let squares = curve.iter().zip(cases).map(|(model, seen)| (model / seen).ln().powi(2));
    squares.sum::<f64>() / cases.len() as f64
}

/// Rust's own calling convention is unspecified, so the request names a function with that of C.
extern "C" fn misfit_in_c(log_rates: &[f64; 3], cases: &Vec<f64>) -> f64 {
    misfit(log_rates, cases)
}

fn gradient(log_rates: &[f64; 3], cases: &Vec<f64>) -> [f64; 3] {
    let mut slopes = [0.0; 3];
    let function = misfit_in_c as *const c_void;
    unsafe { __enzyme_autodiff(function, enzyme_dup, log_rates, &mut slopes, enzyme_const, cases) };
    slopes
}

fn main() {
    let cases = simulate(&[0.6f64, 0.25, 0.15].map(f64::ln), 60);
    let mut log_rates = [0.4f64, 0.4, 0.2].map(f64::ln);
    let mut velocity = [0.0; 3];
    for _ in 0..5000 {
        let slopes = gradient(&log_rates, &cases);
        for k in 0..3 {
            velocity[k] = 0.95 * velocity[k] - 0.02 * slopes[k];
            log_rates[k] += velocity[k];
        }
    }
    let [contact, incubation, recovery] = log_rates.map(f64::exp);
    println!("fitted: contact {contact:.3}  incubation {incubation:.3}  recovery {recovery:.3}");
    println!("true:   contact 0.600  incubation 0.250  recovery 0.150");
}
