extends "res://tests/bench/bench.gd"

const COUNT = 20


func run():
	var gene = corpus() + "/pmx/gene_light/Gene_light.pmx"
	await request(gene)
	var crowds = [
		crowd(gene, COUNT, add_player.bind(body_only)),
		crowd(gene, COUNT, add_player),
		crowd(gene, COUNT, add_animator.bind(bake(gene))),
	]
	await check_allocations(crowds[1], "PMX dancers with face and physics")
	var times = await race(crowds, 60)
	print_ratio("%d PMX dancers, body only, against AnimationPlayer" % COUNT, times[0], times[2])
	print_ratio("The same with face and physics", times[1], times[2])
