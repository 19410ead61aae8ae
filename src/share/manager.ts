import type { Peer } from '../network/peer.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { ShareContext } from './context.ts';
import { SharePartitionLeader } from './leader.ts';
import { partitionId, SessionEpoch, ShareSession, type TopicIdPartition } from './session.ts';

/** What this broker holds for one share group. */
interface GroupEntry {
  /** The sessions by member id. */
  readonly sessions: Map<string, ShareSession>;
  /** The share partitions by `partitionId`. */
  readonly leaders: Map<string, SharePartitionLeader>;
  /** The open connections that have opened a session, each with the function that stops watching it. */
  readonly peers: Map<Peer, () => void>;
}

/**
 * A broker's share sessions and share partitions, like Kafka's SharePartitionManager. It knows nothing of a group's
 * membership: any member id may open a session, and may read the partitions that the group coordinator has initialized.
 *
 * A share partition loads at its first fetch. As in Kafka, a group's are all unloaded when a connection of the group
 * closes and leaves it without sessions. Offsets that were altered while the group was empty are therefore read anew.
 */
export class SharePartitionManager {
  readonly context: ShareContext;
  readonly #groups = new Map<string, GroupEntry>();
  #sessionCount = 0;

  constructor(context: ShareContext) {
    this.context = context;
  }

  /** Opens a session in place of the member's last one, whose locks remain. Throws KafkaError. */
  openSession(groupId: string, memberId: string, peer: Peer): ShareSession {
    const replaced = this.#groups.get(groupId)?.sessions.get(memberId);
    if (replaced) replaced.isClosed = true;
    else if (this.#sessionCount >= this.context.config.get('group.share.max.share.sessions'))
      throw new KafkaError('SHARE_SESSION_LIMIT_REACHED');
    else this.#sessionCount++;

    const group: GroupEntry = this.#groups.get(groupId) ?? {
      sessions: new Map(),
      leaders: new Map(),
      peers: new Map(),
    };
    this.#groups.set(groupId, group);
    const session = new ShareSession(groupId, memberId, peer);
    group.sessions.set(memberId, session);
    if (!group.peers.has(peer)) {
      const onClose = (): void => void this.#onDisconnect(groupId, group, peer).catch(this.context.fail);
      group.peers.set(peer, peer.onClose(onClose));
    }
    return session;
  }

  /** Returns a member's session, and counts the request in its epoch unless it is the final one. Throws KafkaError. */
  resumeSession(groupId: string, memberId: string, epoch: number): ShareSession {
    const session = this.#groups.get(groupId)?.sessions.get(memberId);
    if (!session) throw new KafkaError('SHARE_SESSION_NOT_FOUND');
    if (epoch === SessionEpoch.FINAL) return session;
    if (epoch !== session.epoch) throw new KafkaError('INVALID_SHARE_SESSION_EPOCH');
    session.advance();
    return session;
  }

  findSession(groupId: string, memberId: string): ShareSession | undefined {
    return this.#groups.get(groupId)?.sessions.get(memberId);
  }

  /** Ends a session, and resolves once the member's records in the session's partitions are released. */
  async closeSession(session: ShareSession): Promise<void> {
    const { groupId, memberId } = session;
    const group = this.#groups.get(groupId);
    if (session.isClosed || !group) return;
    session.isClosed = true;
    group.sessions.delete(memberId);
    this.#sessionCount--;
    this.#forgetIfEmpty(groupId, group);
    const ids = [...session.partitions.keys()];
    await Promise.all(
      ids.flatMap((id) => group.leaders.get(id)?.sharePartition?.releaseMember(memberId) ?? []),
    );
  }

  /** Returns the share partition for an open session, and starts to load it if need be. Throws KafkaError. */
  load({ groupId }: ShareSession, { topicId, partition: index }: TopicIdPartition): SharePartitionLeader {
    const topic = this.context.image.topicById(topicId);
    const partition = this.context.replicas.leader(topic, index);
    const group = this.#groups.get(groupId)!;
    const key = { groupId, topicId, partition: index };
    const id = partitionId(key);
    let leader = group.leaders.get(id);
    if (!leader) {
      leader = new SharePartitionLeader(this.context, key, topic!.name, partition, () => {
        group.leaders.delete(id);
        this.#forgetIfEmpty(groupId, group);
      });
      group.leaders.set(id, leader);
    }
    return leader;
  }

  /** Returns the share partition if it is loaded or loading. */
  find(groupId: string, partition: TopicIdPartition): SharePartitionLeader | undefined {
    return this.#groups.get(groupId)?.leaders.get(partitionId(partition));
  }

  /** Ages every lock, for the test kit. Resolves once the expired ones are released and their dead letters written. */
  async advanceTime(ms: number): Promise<void> {
    const aged = this.#leaders().map(async ({ sharePartition }) => {
      await sharePartition?.advanceTime(ms);
      await sharePartition?.whenIdle();
    });
    await Promise.all(aged);
  }

  unloadAll(): void {
    for (const leader of this.#leaders()) leader.unload();
  }

  #leaders(): SharePartitionLeader[] {
    return [...this.#groups.values()].flatMap(({ leaders }) => [...leaders.values()]);
  }

  async #onDisconnect(groupId: string, group: GroupEntry, peer: Peer): Promise<void> {
    group.peers.delete(peer);
    const sessions = [...group.sessions.values()].filter((session) => session.peer === peer);
    await Promise.all(sessions.map((session) => this.closeSession(session)));
    // A load must not overtake the writes of the share partition that it replaces.
    for (const leader of group.leaders.values()) {
      while (group.sessions.size === 0 && leader.sharePartition?.isIdle === false)
        await leader.sharePartition.whenIdle();
      if (group.sessions.size === 0) leader.unload();
    }
  }

  #forgetIfEmpty(groupId: string, group: GroupEntry): void {
    if (group.sessions.size > 0 || group.leaders.size > 0) return;
    for (const stopWatching of group.peers.values()) stopWatching();
    this.#groups.delete(groupId);
  }
}
