import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { StreamsGroupHeartbeat } from '../../src/protocol/messages/streams-group-heartbeat.ts';

const NO_TASKS = { activeTasks: [], standbyTasks: [], warmupTasks: [] };

/** A raw member of the Streams group `app`, whose one subtopology reads `words` and has a state store. */
export function streamThread(client) {
  let [memberEpoch, owned] = [0, NO_TASKS];
  const subtopology = {
    subtopologyId: '0',
    sourceTopics: ['words'],
    stateChangelogTopics: [{ name: 'app-changelog' }],
  };
  const joining = { processId: 'p', rebalanceTimeoutMs: 60_000, topology: { subtopologies: [subtopology] } };
  async function beat() {
    if (memberEpoch === 0) await client.call(FindCoordinator, 4, { coordinatorKeys: ['app'] });
    const request = {
      groupId: 'app',
      memberId: 'thread',
      memberEpoch,
      ...owned,
      ...(memberEpoch === 0 && joining),
    };
    const reply = await client.call(StreamsGroupHeartbeat, 0, request);
    if (reply.errorCode) throw new Error(reply.errorMessage);
    memberEpoch = reply.memberEpoch;
    if (reply.activeTasks) owned = { ...NO_TASKS, activeTasks: reply.activeTasks };
  }
  async function untilAssigned() {
    while (owned.activeTasks.length === 0) await beat();
    await beat();
    return memberEpoch;
  }
  return { beat, untilAssigned };
}
