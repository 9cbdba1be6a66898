// Rust whose names are known. It is read, never run.
mod shapes {
    pub struct Circle(pub u64);

    impl Circle {
        #[inline(always)]
        pub fn area(&self) -> u64 {
            std::hint::black_box(self.0) * self.0 * 3
        }
    }

    #[inline(never)]
    pub fn measure(radius: u64) -> u64 {
        Circle(radius).area() + 1
    }
}

fn main() {
    std::process::exit(shapes::measure(std::env::args().count() as u64) as i32);
}
