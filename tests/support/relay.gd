extends RefCounted
## A bad network on loopback. It delays, reorders and loses UDP packets each way, and counts their bytes.

const DELAY = 0.1
const JITTER = 0.03
const LOSS = 0.05
const IP_AND_UDP_HEADERS = 28

## For each client, in the order that they came: the bytes up and down.
var traffic = []
var _server = UDPServer.new()
var _host_port
var _pairs = []
var _queue = []
var _random = RandomNumberGenerator.new()


func _init(host_port):
	_host_port = host_port
	_random.seed = 1
	_server.listen(0, "127.0.0.1")


func port():
	return _server.get_local_port()


func poll():
	var now = Time.get_ticks_usec() / 1e6
	_server.poll()
	while _server.is_connection_available():
		_pairs.append([_server.take_connection(), PacketPeerUDP.new()])
		_pairs[-1][1].connect_to_host("127.0.0.1", _host_port)
		traffic.append([0, 0])
	for client in _pairs.size():
		for way in 2:
			while _pairs[client][way].get_available_packet_count() > 0:
				var packet = _pairs[client][way].get_packet()
				var entry = [now + DELAY + _random.randf_range(-JITTER, JITTER), _pairs[client][1 - way], packet]
				traffic[client][way] += packet.size() + IP_AND_UDP_HEADERS
				if _random.randf() >= LOSS:
					_queue.insert(_queue.bsearch_custom(entry, func(a, b): return a[0] < b[0]), entry)
	while _queue and _queue[0][0] <= now:
		var entry = _queue.pop_front()
		entry[1].put_packet(entry[2])
