import type { JSX } from 'preact';
import type { TopicSummary } from '../../api/types.ts';
import { Badge } from '../../ui/states.tsx';

export function TopicBadges({ topic }: { topic: Omit<TopicSummary, 'partitions'> }): JSX.Element {
  const { isInternal, isCompacted, problem, underReplicatedPartitions } = topic;
  return (
    <>
      {isInternal && <Badge>internal</Badge>}
      {isCompacted && <Badge>compacted</Badge>}
      {underReplicatedPartitions > 0 && <Badge tone="warn">under-replicated</Badge>}
      {problem !== null && (
        <Badge tone="danger" title={problem}>
          unreadable
        </Badge>
      )}
    </>
  );
}
