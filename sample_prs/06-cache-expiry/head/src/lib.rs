mod cache;

use std::io;
use std::net::IpAddr;
use std::sync::Mutex;

use cache::Cache;

pub struct Answer {
    pub address: IpAddr,
    /// In seconds, as on the wire.
    pub ttl: u32,
}

pub trait Upstream {
    /// Blocks for up to five seconds.
    fn query(&self, name: &str) -> io::Result<Answer>;
}

pub struct Resolver<U> {
    upstream: U,
    cache: Mutex<Cache>,
}

impl<U: Upstream> Resolver<U> {
    pub fn new(upstream: U) -> Self {
        Self { upstream, cache: Mutex::default() }
    }

    pub fn resolve(&self, name: &str) -> io::Result<IpAddr> {
        let mut cache = self.cache.lock().unwrap();
        if let Some(address) = cache.get(name) {
            return Ok(address);
        }
        let answer = self.upstream.query(name)?;
        cache.sweep();
        cache.insert(name, answer.address, answer.ttl);
        Ok(answer.address)
    }
}
