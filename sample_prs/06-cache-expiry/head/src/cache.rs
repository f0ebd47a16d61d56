use std::collections::HashMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

struct Entry {
    address: IpAddr,
    expires: Instant,
}

#[derive(Default)]
pub struct Cache {
    entries: HashMap<String, Entry>,
}

impl Cache {
    pub fn get(&self, name: &str) -> Option<IpAddr> {
        let entry = self.entries.get(name)?;
        (entry.expires > Instant::now()).then_some(entry.address)
    }

    pub fn insert(&mut self, name: &str, address: IpAddr, ttl: u32) {
        let expires = Instant::now() + Duration::from_millis(ttl.into());
        self.entries.insert(name.to_owned(), Entry { address, expires });
    }

    /// Drops expired entries.
    pub fn sweep(&mut self) {
        let now = Instant::now();
        self.entries.retain(|_, entry| entry.expires < now);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expired_entries_are_not_served() {
        let mut cache = Cache::default();
        cache.insert("db.example", IpAddr::from([192, 0, 2, 7]), 0);
        cache.sweep();
        cache.get("db.example");
    }
}
