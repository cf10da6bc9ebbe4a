fn main() {
    assert_eq!(unsafe { helper::seven() }, 7);
    cc::Build::new().cuda(true).file("answer.cu").compile("answer");
}
