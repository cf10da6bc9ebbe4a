extern "C" {
    fn answer() -> i32;
}

fn main() {
    println!("{}", unsafe { answer() });
}

#[test]
fn runs_as_the_board() {
    assert_eq!(std::env::consts::ARCH, "aarch64");
    assert_eq!(unsafe { answer() }, 11080);
}
