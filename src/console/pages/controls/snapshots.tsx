import { Camera, Download, Trash2 } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { call, send } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import type { Snapshot } from '../../api/types.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { saveFile } from '../../ui/download.ts';
import { formatBytes, formatTime } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Time } from '../../ui/text.tsx';
import { act } from '../../ui/toasts.tsx';

const QUESTIONS = {
  Restore: {
    route: 'POST /api/snapshots/{id}/restore',
    effect:
      "This replaces all topics, records, groups and schemas with the snapshot's, also in a data directory on disk. It removes all faults, and disconnects the clients.",
  },
  Delete: {
    route: 'DELETE /api/snapshots/{id}',
    effect: "The snapshot is lost for good. The broker's data stays as it is.",
  },
} as const;

const nameOf = ({ time }: Snapshot): string => `the snapshot of ${formatTime(time).replace(/\.\d+$/, '')}`;

const take = async (): Promise<string> => `Took ${nameOf(await call('POST /api/snapshots', {}))}.`;

async function download({ id }: Snapshot): Promise<string> {
  const name = `ottla-${id}.tar`;
  saveFile(name, await (await send('GET /api/snapshots/{id}/archive', { id })).blob());
  return `Saved ${name}. It holds a data directory for --from or Apache Kafka.`;
}

export function Snapshots(): JSX.Element {
  const query = useApi('GET /api/snapshots', {});
  const [asked, ask] = useState<{ verb: keyof typeof QUESTIONS; snapshot: Snapshot }>();
  const columns: Column<Snapshot>[] = [
    { header: 'Taken', cell: ({ time }) => <Time ms={time} /> },
    { header: 'Size', kind: 'number', cell: ({ sizeBytes }) => formatBytes(sizeBytes) },
    {
      header: 'Actions',
      kind: 'actions',
      cell: (snapshot) => (
        <>
          <Button size="small" onClick={() => ask({ verb: 'Restore', snapshot })}>
            Restore
          </Button>{' '}
          <IconButton
            icon={Download}
            label={`Download ${nameOf(snapshot)}`}
            onClick={() => void act(() => download(snapshot))}
          />
          <IconButton
            icon={Trash2}
            label={`Delete ${nameOf(snapshot)}`}
            onClick={() => ask({ verb: 'Delete', snapshot })}
          />
        </>
      ),
    },
  ];
  return (
    <Card
      title="Snapshots"
      actions={
        <Button icon={Camera} onClick={() => void act(take)}>
          Take snapshot
        </Button>
      }
    >
      <Loaded query={query}>
        {({ snapshots }) => (
          <Table
            label="Snapshots"
            columns={columns}
            rows={snapshots.toReversed()}
            rowKey={({ id }) => id}
            pageSize={6}
            empty={
              <Empty icon={Camera} title="No snapshots">
                A snapshot copies all data, so that you can return to it. The broker keeps it in memory until
                it stops.
              </Empty>
            }
          />
        )}
      </Loaded>
      {asked && (
        <FormDialog
          destructive
          title={`${asked.verb} ${nameOf(asked.snapshot)}?`}
          submitLabel={`${asked.verb} snapshot`}
          onSubmit={async () => {
            await call(QUESTIONS[asked.verb].route, { id: asked.snapshot.id });
            return `${asked.verb}d ${nameOf(asked.snapshot)}.`;
          }}
          onClose={() => ask(undefined)}
        >
          <p>{QUESTIONS[asked.verb].effect}</p>
        </FormDialog>
      )}
    </Card>
  );
}
