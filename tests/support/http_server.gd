extends Node
## An HTTP server on loopback. `routes` maps a path to a whole response, or to null for a stall.

var routes = {}
var requests = []
var _server = TCPServer.new()
var _peers = {}


static func response(body, head = "200 OK"):
	var bytes = body.to_utf8_buffer() if body is String else body
	return (
		("HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %d\r\n\r\n" % [head, bytes.size()]).to_utf8_buffer()
		+ bytes
	)


func _init():
	_server.listen(0, "127.0.0.1")


func _process(_delta):
	while _server.is_connection_available():
		_peers[_server.take_connection()] = ""
	for peer in _peers.keys():
		peer.poll()
		if peer.get_status() != StreamPeerTCP.STATUS_CONNECTED:
			_peers.erase(peer)
		elif peer.get_available_bytes() > 0:
			_peers[peer] += peer.get_string(peer.get_available_bytes())
			if _peers[peer].ends_with("\r\n\r\n"):
				_answer(peer, _peers[peer].get_slice(" ", 1).get_slice("?", 0))


func url(path):
	return "http://127.0.0.1:%d%s" % [_server.get_local_port(), path]


func _answer(peer, path):
	requests.append(path)
	var answer = routes.get(path, response("", "404 Not Found"))
	if answer:
		peer.put_data(answer)
		peer.disconnect_from_host()
