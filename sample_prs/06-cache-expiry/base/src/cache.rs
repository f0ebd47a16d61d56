use std::collections::HashMap;
use std::net::IpAddr;

#[derive(Default)]
pub struct Cache {
    entries: HashMap<String, IpAddr>,
}

impl Cache {
    pub fn get(&self, name: &str) -> Option<IpAddr> {
        self.entries.get(name).copied()
    }

    pub fn insert(&mut self, name: &str, address: IpAddr) {
        self.entries.insert(name.to_owned(), address);
    }
}
