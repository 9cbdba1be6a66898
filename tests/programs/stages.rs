// Spends 75 % of its time under first() and 25 % under second(), on a thread of its own.
use std::ptr::write_volatile;

#[inline(never)]
fn spin(count: u64) -> u64 {
    let mut sum = 0u64;
    for i in 0..count {
        unsafe { write_volatile(&mut sum, sum.wrapping_mul(31).wrapping_add(i)) };
    }
    sum
}

#[inline(never)]
fn first() -> u64 {
    spin(1_500_000) ^ 1
}

#[inline(never)]
fn second() -> u64 {
    spin(500_000) ^ 2
}

fn main() {
    let worker = std::thread::spawn(|| (0..250).fold(0, |sum, _| sum ^ first() ^ second()));
    println!("{}", worker.join().unwrap());
}
