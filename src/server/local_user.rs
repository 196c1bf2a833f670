//! Whether a loopback connection comes from the user that tenon runs as.

use tokio::net::TcpStream;

/// Marks a request whose connection is not known to be the own user's.
#[derive(Clone, Copy)]
pub struct OtherUser;

impl OtherUser {
    pub const MESSAGE: &str = "Without a token, this server admits only the user that it runs as. \
        To admit others, start `tenon serve` with --token, or with --no-auth behind a proxy that authenticates.";

    #[cfg(target_os = "linux")]
    pub fn at_end_of(stream: &TcpStream) -> Option<Self> {
        let owner = || linux::owner_of(stream.peer_addr()?, stream.local_addr()?);
        match owner() {
            Ok(Some(user)) if user == nix::unistd::geteuid().as_raw() => None,
            Ok(_) => Some(Self),
            Err(error) => {
                tracing::warn!(%error, "cannot tell which user has connected");
                Some(Self)
            }
        }
    }

    /// Only Linux tells who is at the other end.
    #[cfg(not(target_os = "linux"))]
    pub fn at_end_of(_: &TcpStream) -> Option<Self> {
        None
    }
}

/// Asks for one socket by sock_diag(7). `/proc/net/tcp` would list all of them, for each connection.
#[cfg(target_os = "linux")]
mod linux {
    use std::io;
    use std::net::{IpAddr, SocketAddr};
    use std::os::fd::AsRawFd;

    use nix::libc;
    use nix::sys::socket::{self, AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType};

    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    const REQUEST_LENGTH: u32 = 72;
    const LOOPBACK_INTERFACE: u32 = 1;
    const STATE_LISTEN: u8 = 10;

    // Offsets in the answer: a `nlmsghdr`, and then an `inet_diag_msg` or an error's number.
    const KIND_AT: usize = 4;
    const ERROR_AT: usize = 16;
    const STATE_AT: usize = 17;
    const USER_AT: usize = 80;
    const INODE_AT: usize = 84;

    /// The user of the socket at `client`. `None` if no process has it open any more.
    pub fn owner_of(client: SocketAddr, server: SocketAddr) -> io::Result<Option<u32>> {
        let kernel = socket::socket(
            AddressFamily::Netlink,
            SockType::Datagram,
            SockFlag::SOCK_CLOEXEC,
            SockProtocol::NetlinkSockDiag,
        )?;
        // The kernel has answered by the time that this returns.
        let request = request_for(client, server);
        socket::send(kernel.as_raw_fd(), &request, MsgFlags::empty())?;
        let mut buffer = [0; 512];
        let length = socket::recv(kernel.as_raw_fd(), &mut buffer, MsgFlags::MSG_DONTWAIT)?;
        let answer = &buffer[..length];

        if u16::from_ne_bytes(field(answer, KIND_AT)?) != SOCK_DIAG_BY_FAMILY {
            return match -i32::from_ne_bytes(field(answer, ERROR_AT)?) {
                libc::ENOENT => Ok(None),
                number => Err(io::Error::from_raw_os_error(number)),
            };
        }
        // A closed socket lingers with no inode, as root's. For one that is gone, a listener on its port answers.
        let is_closed = u32::from_ne_bytes(field(answer, INODE_AT)?) == 0;
        if is_closed || field(answer, STATE_AT)? == [STATE_LISTEN] {
            return Ok(None);
        }
        Ok(Some(u32::from_ne_bytes(field(answer, USER_AT)?)))
    }

    /// A `nlmsghdr`, and then an `inet_diag_req_v2`.
    fn request_for(client: SocketAddr, server: SocketAddr) -> Vec<u8> {
        let family = match client {
            SocketAddr::V4(_) => libc::AF_INET,
            SocketAddr::V6(_) => libc::AF_INET6,
        };
        let sequence_and_sender = [0; 8];
        let any_state = [0xff; 4];
        let any_cookie = [0xff; 8];
        [
            &REQUEST_LENGTH.to_ne_bytes()[..],
            &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
            &(libc::NLM_F_REQUEST as u16).to_ne_bytes(),
            &sequence_and_sender,
            &[family as u8, libc::IPPROTO_TCP as u8, 0, 0],
            &any_state,
            &client.port().to_be_bytes(),
            &server.port().to_be_bytes(),
            &padded(client.ip()),
            &padded(server.ip()),
            &LOOPBACK_INTERFACE.to_ne_bytes(),
            &any_cookie,
        ]
        .concat()
    }

    fn padded(address: IpAddr) -> Vec<u8> {
        match address {
            IpAddr::V4(address) => [&address.octets()[..], &[0; 12]].concat(),
            IpAddr::V6(address) => address.octets().into(),
        }
    }

    fn field<const LENGTH: usize>(answer: &[u8], at: usize) -> io::Result<[u8; LENGTH]> {
        let bytes = answer.get(at..).and_then(<[u8]>::first_chunk);
        bytes.copied().ok_or(io::ErrorKind::UnexpectedEof.into())
    }

    #[cfg(test)]
    mod tests {
        use std::net::{Shutdown, TcpListener, TcpStream};

        use super::*;

        #[test]
        fn a_socket_has_an_owner_only_while_it_is_open() {
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            let server = listener.local_addr().unwrap();
            let stream = TcpStream::connect(server).unwrap();
            let (_accepted, client) = listener.accept().unwrap();
            let own_user = Some(nix::unistd::geteuid().as_raw());
            assert_eq!(owner_of(client, server).unwrap(), own_user);
            stream.shutdown(Shutdown::Write).unwrap();
            assert_eq!(owner_of(client, server).unwrap(), own_user);
            drop(stream);
            assert_eq!(owner_of(client, server).unwrap(), None);
        }

        #[test]
        fn a_listener_does_not_stand_in_for_a_connection() {
            let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
            let [client, server] = listeners.each_ref().map(|one| one.local_addr().unwrap());
            assert_eq!(owner_of(client, server).unwrap(), None);
        }
    }
}
