import { Eraser, Shrink, Trash2 } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useLocation } from 'wouter-preact';
import { call } from '../../api/client.ts';
import type { TopicDetails } from '../../api/types.ts';
import { Button } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { plural } from '../../ui/format.ts';
import { Notice } from '../../ui/states.tsx';

export const COMPACTION_EFFECT =
  'Only the newest record of each key stays. The older ones cannot be brought back.';

const ACTIONS = {
  Compact: {
    icon: Shrink,
    route: 'POST /api/topics/{topic}/compact',
    done: 'Compacted',
    effect: () => COMPACTION_EFFECT,
  },
  Purge: {
    icon: Eraser,
    route: 'POST /api/topics/{topic}/purge',
    done: 'Purged',
    effect: (records: string) =>
      `This deletes ${records} for good. The topic keeps its settings, and its offsets go on from where they are.`,
  },
  Delete: {
    icon: Trash2,
    route: 'DELETE /api/topics/{topic}',
    done: 'Deleted',
    effect: (records: string) =>
      `This deletes the topic for good, with ${records}, its settings and the offsets that groups have committed for it.`,
  },
} as const;

type Verb = keyof typeof ACTIONS;

export function TopicActions({ topic: details }: { topic: TopicDetails }): JSX.Element {
  const { topic, isInternal, isCompacted, records } = details;
  const [, navigate] = useLocation();
  const [verb, setVerb] = useState<Verb>();
  const verbs: Verb[] = [
    ...(isCompacted ? (['Compact'] as const) : []),
    ...(isInternal ? [] : (['Purge', 'Delete'] as const)),
  ];
  async function submit(chosen: Verb): Promise<string> {
    // The topic's views would otherwise go on asking for a topic that has gone.
    if (chosen === 'Delete') navigate('/topics');
    await call(ACTIONS[chosen].route, { topic });
    return `${ACTIONS[chosen].done} the topic ${topic}.`;
  }
  return (
    <>
      {verbs.map((each) => (
        <Button key={each} variant="quiet" icon={ACTIONS[each].icon} onClick={() => setVerb(each)}>
          {each}
        </Button>
      ))}
      {verb && (
        <FormDialog
          destructive
          title={`${verb} the topic ${topic}?`}
          submitLabel={`${verb} topic`}
          onSubmit={() => submit(verb)}
          onClose={() => setVerb(undefined)}
        >
          <p>{ACTIONS[verb].effect(records === null ? 'all its records' : plural(records, 'record'))}</p>
          {topic === '_schemas' && verb !== 'Compact' && (
            <Notice tone="warn">The schema registry keeps all its schemas in this topic.</Notice>
          )}
        </FormDialog>
      )}
    </>
  );
}
