/** The frame of one topic's page: its name, its figures, its actions and its tabs. */
import './topics.css';
import { SearchX } from 'lucide-preact';
import type { ComponentType, JSX } from 'preact';
import { useApi, useLastError } from '../../api/queries.ts';
import type { TopicDetails } from '../../api/types.ts';
import { topicUrl } from '../../links.ts';
import { formatBytes, plural } from '../../ui/format.ts';
import { Card, NotFound, Page, Tabs } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { TopicConsumers } from '../groups/topic-consumers.tsx';
import { RecordsView } from '../records/view.tsx';
import { TopicActions } from './actions.tsx';
import { TopicBadges } from './badges.tsx';
import { PartitionsView } from './partitions.tsx';
import { TopicSettingsView } from './settings.tsx';

/** `path` is the last segment of the tab's address. The tab with an empty one is where a topic opens. */
const TABS: readonly { path: string; label: string; component: ComponentType<{ topic: TopicDetails }> }[] = [
  { path: '', label: 'Records', component: RecordsView },
  { path: 'partitions', label: 'Partitions', component: PartitionsView },
  { path: 'clients', label: 'Clients', component: ({ topic }) => <TopicConsumers topic={topic.topic} /> },
  { path: 'settings', label: 'Settings', component: TopicSettingsView },
];

function summaryOf({ records, sizeBytes, partitions, replicas }: TopicDetails): string {
  return [
    records !== null && plural(records, 'record'),
    sizeBytes !== null && formatBytes(sizeBytes),
    plural(partitions.length, 'partition'),
    replicas > 1 && plural(replicas, 'replica'),
  ]
    .filter(Boolean)
    .join(' · ');
}

export function TopicPage({ name, tab }: { name: string; tab: string }): JSX.Element {
  const query = useApi('GET /api/topics/{topic}', { topic: name }, { refreshOn: ['topics', 'nodes'] });
  // The first count of a long topic takes a while, and its records can be shown meanwhile.
  const uncounted = useApi(
    'GET /api/topics/{topic}',
    { topic: name, counts: false },
    { enabled: !query.isFetched },
  );
  const isMissing = useLastError(query)?.status === 404;
  const View = TABS.find(({ path }) => path === tab)?.component;
  if (!View) return <NotFound />;
  const topic = isMissing ? undefined : (query.data ?? (query.isFetched ? undefined : uncounted.data));
  const tabs = TABS.map(({ path, label }) => ({
    label,
    href: topicUrl(name, path),
    isCurrent: path === tab,
  }));
  return (
    <Page
      title={name}
      parent={{ label: 'Topics', href: '/topics' }}
      status={
        topic && (
          <>
            <TopicBadges topic={topic} />
            <span class="muted topic-summary">{summaryOf(topic)}</span>
          </>
        )
      }
      actions={topic && <TopicActions topic={topic} />}
    >
      {topic ? (
        <>
          <Tabs tabs={tabs} />
          {/* A topic that is deleted and created again has a new id, and its views begin afresh. */}
          <View key={topic.id} topic={topic} />
        </>
      ) : (
        <Card>
          {isMissing ? (
            <Empty icon={SearchX} title="No such topic">
              It was deleted, or it has not been created yet. This page shows it as soon as it exists.
            </Empty>
          ) : (
            <Loaded query={query}>{() => null}</Loaded>
          )}
        </Card>
      )}
    </Page>
  );
}
