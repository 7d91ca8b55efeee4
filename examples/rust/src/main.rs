//! Classifies handwritten digits. Each line of the input file is a label, and then 64 pixels.

mod model;

use std::{env, error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args().nth(1).ok_or("Usage: digits FILE")?;
    let mut network = model::Digits::new(1).ok_or("out of memory")?;
    let (mut correct, mut total) = (0, 0);
    for line in fs::read_to_string(path)?.lines() {
        let mut words = line.split_whitespace();
        let label: usize = words.next().ok_or("a line is empty")?.parse()?;
        let pixels = words.map(str::parse).collect::<Result<Vec<f32>, _>>()?;
        let probabilities = network.run(pixels.as_slice().try_into()?)?;
        let best = (0..10).max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b]));
        correct += usize::from(best == Some(label));
        total += 1;
    }
    println!("{correct} of {total} digits classified correctly");
    Ok(())
}
