#!/bin/sh
# A sweep as a Slurm job array. Each task takes a whole node and runs whole
# repetitions there, so cells are always compared on one machine.
#
#   sbatch sweep.sbatch --stm all -t 1,2,4,8,16 -w r,rw,w -l 10
#   stmbench7 report results/shard-*.jsonl
#
# The arguments go to "stmbench7 sweep". If a task is requeued, or you submit the
# same command again after a time limit, it resumes. STMBENCH7 names the program
# and RESULTS the directory; every node must see both.
#
#SBATCH --job-name=stmbench7
#SBATCH --array=1-6
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=stmbench7-%A-%a.log
set -eu

# The array's last index is the number of shards, which --count (6 by default) must
# reach. To submit only some tasks again, give that number:
#   SHARDS=6 sbatch --array=2,5 sweep.sbatch ...
shards=${SHARDS:-$SLURM_ARRAY_TASK_MAX}
results=${RESULTS:-results}
mkdir -p "$results"

exec "${STMBENCH7:-stmbench7}" sweep "$@" \
	--shard "$SLURM_ARRAY_TASK_ID/$shards" \
	-o "$results/shard-$SLURM_ARRAY_TASK_ID.jsonl"
