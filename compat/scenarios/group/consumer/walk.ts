import { assert } from '../../../harness/assert.ts';
import { Dice } from '../../../harness/dice.ts';
import { type Scenario, scenario } from '../../../harness/scenario.ts';
import { type Consumer, Group } from './consumers.ts';

const STEPS = 120;

/** The uniform assignor breaks ties between topics by their random ids, so its random walk uses only one topic. */
function walk(serverAssignor: string, seed: number): Scenario {
  return scenario(
    `members that come, go and lag get Kafka’s ${serverAssignor} assignment, seed ${seed}`,
    async (t) => {
      const dice = new Dice(seed);
      const group = await Group.create(t, dice.between(3, 11));
      const x = group.topic.name;
      const y = serverAssignor === 'range' ? (await group.addTopic('y', 3)).name : undefined;
      const choices = y === undefined ? [[x]] : [[x], [y], [x, y], []];
      const members = ['north', 'east', 'south', 'west', 'up'].map((id, i) =>
        group.consumer(id, { serverAssignor, instanceId: i < 3 ? null : 'shared' }),
      );
      const steps: ((member: Consumer) => Promise<unknown>)[] = [
        (member) => member.join({ subscribedTopicNames: dice.pick(choices) }),
        (member) => member.beat(),
        (member) => member.beat(),
        (member) => member.beat({ topicPartitions: null }),
        (member) => member.beat({ memberEpoch: Math.max(member.epoch - 1, 1) }),
        (member) => member.beat({ subscribedTopicNames: dice.pick(choices) }),
        (member) => member.commit([dice.between(0, 2)], member.epoch - dice.between(0, 2)),
        (member) => (dice.oneIn(2) ? member.leave(dice.pick([-1, -2])) : member.beat()),
      ];
      for (let step = 0; step < STEPS; step++) {
        const member = dice.pick(members);
        await (member.epoch > 0 ? dice.pick(steps)(member) : member.join());
        if (step % 10 !== 0) continue;
        const held = (await group.describe()).members.flatMap(({ assignment }) =>
          assignment.topicPartitions.flatMap(({ topicId, partitions }) =>
            partitions.map((each) => topicId + each),
          ),
        );
        assert.equal(new Set(held).size, held.length);
      }
    },
  );
}

export default [walk('uniform', 1), walk('range', 2)];
