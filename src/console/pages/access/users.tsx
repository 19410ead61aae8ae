import { Plus, SearchX, Trash2, UserRound } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Link } from 'wouter-preact';
import { call, type Output } from '../../api/client.ts';
import { useApi, useBrokerQuery } from '../../api/queries.ts';
import { withQuery } from '../../links.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { FormDialog, textOf } from '../../ui/dialog.tsx';
import { Field, FilterInput, matchesFilter } from '../../ui/form.tsx';
import { formatCount, visible } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Badge, Empty, Loaded, Notice } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Name } from '../../ui/text.tsx';
import { useUrlState } from '../../ui/url-state.ts';

type User = Output<'GET /api/users'>['users'][number];

const MECHANISMS = ['SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;

const COLUMNS: Column<User>[] = [
  { header: 'User', sortBy: ({ name }) => name, cell: ({ name }) => <Name text={name} /> },
  {
    header: 'Mechanisms',
    cell: ({ credentials }) => (
      <div class="row">
        {credentials.map(({ mechanism, iterations }) => (
          <Badge key={mechanism} title={`${formatCount(iterations)} iterations`}>
            {mechanism}
          </Badge>
        ))}
      </div>
    ),
  },
  {
    header: 'Rights',
    cell: ({ name }) => <Link href={withQuery('/access', { filter: `User:${name}` })}>ACLs</Link>,
  },
];

function UserDialog({ users, onClose }: { users: User[]; onClose: () => void }): JSX.Element {
  const [text, setText] = useState('');
  const name = text.trim();
  const exists = users.some((user) => user.name === name);
  async function set(form: FormData): Promise<string> {
    const mechanisms = MECHANISMS.filter((each) => each.includes(textOf(form, 'mechanism')));
    await call('POST /api/users', { body: { name, password: textOf(form, 'password'), mechanisms } });
    return exists ? `Replaced the password of ${name}.` : `Added the user ${name}.`;
  }
  return (
    <FormDialog
      title="Add a SCRAM user"
      submitLabel={exists ? 'Replace password' : 'Add user'}
      destructive={exists}
      onSubmit={set}
      onClose={onClose}
    >
      <Field label="Name">
        <input
          required
          autocomplete="off"
          spellcheck={false}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </Field>
      <Field label="Password">
        <input name="password" type="password" required autocomplete="new-password" />
      </Field>
      <Field label="Mechanism">
        <select name="mechanism">
          <option value="">Both</option>
          {MECHANISMS.map((each) => (
            <option key={each}>{each}</option>
          ))}
        </select>
      </Field>
      {exists && (
        <Notice tone="warn">The user {visible(name)} exists. Its old password will no longer work.</Notice>
      )}
    </FormDialog>
  );
}

export function Users(): JSX.Element {
  const query = useApi('GET /api/users', {});
  const listeners = useBrokerQuery().data?.nodes[0]?.listeners;
  const [filter, setFilter] = useUrlState('filter');
  const [isAdding, setAdding] = useState(false);
  const [doomed, setDoomed] = useState<string>();
  const remove: Column<User> = {
    header: 'Actions',
    kind: 'actions',
    cell: ({ name }) => (
      <IconButton icon={Trash2} label={`Delete the user ${visible(name)}`} onClick={() => setDoomed(name)} />
    ),
  };
  const empty = filter ? (
    <Empty icon={SearchX} title="No user matches the filter" />
  ) : (
    <Empty icon={UserRound} title="No SCRAM users yet">
      The users in the broker's own settings can log in too, but are not listed here.
    </Empty>
  );
  return (
    <>
      {listeners?.every(({ protocol }) => !protocol.startsWith('SASL')) && (
        <Notice tone="info">No listener uses SASL, so no client is asked to log in.</Notice>
      )}
      <div class="row">
        <FilterInput label="Filter users" value={filter} onChange={setFilter} />
        <span class="grow" />
        <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
          Add user
        </Button>
      </div>
      <Card>
        <Loaded query={query}>
          {({ users }) => (
            <Table
              label="SCRAM users"
              columns={[...COLUMNS, remove]}
              rows={users.filter(({ name }) => matchesFilter(filter, name))}
              rowKey={({ name }) => name}
              empty={empty}
            />
          )}
        </Loaded>
      </Card>
      {isAdding && <UserDialog users={query.data?.users ?? []} onClose={() => setAdding(false)} />}
      {doomed !== undefined && (
        <FormDialog
          destructive
          title={`Delete the user ${doomed}?`}
          submitLabel="Delete user"
          onSubmit={() =>
            call('DELETE /api/users', { name: doomed }).then(() => `Deleted the user ${doomed}.`)
          }
          onClose={() => setDoomed(undefined)}
        >
          <p>The user can no longer log in. Its open connections and its ACLs stay.</p>
        </FormDialog>
      )}
    </>
  );
}
