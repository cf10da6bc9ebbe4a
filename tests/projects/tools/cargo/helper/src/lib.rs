extern "C" {
    pub fn seven() -> i32;
}
