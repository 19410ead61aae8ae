import { RotateCcw, Trash2, UserX } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useLocation } from 'wouter-preact';
import { call } from '../../api/client.ts';
import type { GroupDetails } from '../../api/types.ts';
import { Button } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { plural } from '../../ui/format.ts';
import { Notice } from '../../ui/states.tsx';
import { Name } from '../../ui/text.tsx';
import { FewLinks } from './links.tsx';
import { ResetDialog } from './reset.tsx';

interface Props {
  details: GroupDetails;
  onClose: () => void;
}

function EvictDialog({ details: { group, members }, onClose }: Props): JSX.Element {
  const gone = members.filter(({ isConnected }) => !isConnected);
  async function evict(): Promise<string> {
    const evicted = await call('POST /api/evict', { body: { group } });
    return `Evicted ${plural(evicted.members.length, 'member')} from ${group}.`;
  }
  return (
    <FormDialog
      title={`Evict from ${group}`}
      submitLabel={gone.length > 0 ? `Evict ${plural(gone.length, 'member')}` : 'Evict'}
      canSubmit={gone.length > 0}
      onSubmit={evict}
      onClose={onClose}
    >
      <p>
        This ends the sessions of the members that have no connection, so the group need not wait for them to
        time out. Their uncommitted records are read again.
      </p>
      {gone.length > 0 ? (
        <strong>
          <FewLinks
            max={10}
            links={gone.map(({ memberId, clientId }) => (
              <Name key={memberId} text={clientId} />
            ))}
          />
        </strong>
      ) : (
        <Notice tone="info">The group has no member without a connection.</Notice>
      )}
    </FormDialog>
  );
}

function DeleteDialog({ details: { group, members, partitions, share }, onClose }: Props): JSX.Element {
  const [, navigate] = useLocation();
  async function remove(): Promise<string> {
    await call('DELETE /api/groups', { group });
    navigate('/groups', { replace: true });
    return `Deleted the group ${group}.`;
  }
  const commitCount = partitions.filter(({ committed }) => committed !== null).length;
  return (
    <FormDialog
      title={`Delete the group ${group}?`}
      submitLabel="Delete group"
      destructive
      canSubmit={members.length === 0}
      onSubmit={remove}
      onClose={onClose}
    >
      <p>
        This removes the group and its {plural(commitCount, share ? 'start offset' : 'committed offset')}. A
        consumer that joins it later starts where {share ? "the group's" : 'its'}{' '}
        <code>{share && 'share.'}auto.offset.reset</code> says.
      </p>
      {members.length > 0 && (
        <Notice tone="warn">
          The group has {plural(members.length, 'member')}. Stop its consumers first, and evict any that were
          killed.
        </Notice>
      )}
    </FormDialog>
  );
}

export function GroupActions({ details }: { details: GroupDetails }): JSX.Element {
  const [open, setOpen] = useState<'reset' | 'evict' | 'delete'>();
  const props = { details, onClose: () => setOpen(undefined) };
  return (
    <>
      <Button variant="quiet" icon={RotateCcw} onClick={() => setOpen('reset')}>
        Reset offsets
      </Button>
      <Button variant="quiet" icon={UserX} onClick={() => setOpen('evict')}>
        Evict
      </Button>
      <Button variant="quiet" icon={Trash2} onClick={() => setOpen('delete')}>
        Delete
      </Button>
      {open === 'reset' && <ResetDialog {...props} />}
      {open === 'evict' && <EvictDialog {...props} />}
      {open === 'delete' && <DeleteDialog {...props} />}
    </>
  );
}
