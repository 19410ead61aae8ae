import { Plus, SearchX, ShieldCheck, ShieldOff, Trash2 } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { call } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import type { Acl } from '../../api/types.ts';
import { groupUrl, topicUrl } from '../../links.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { CodeBlock } from '../../ui/code.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { FilterInput, matchesFilter } from '../../ui/form.tsx';
import { Card } from '../../ui/page.tsx';
import { Badge, Empty, Loaded, Notice } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Name } from '../../ui/text.tsx';
import { useUrlState } from '../../ui/url-state.ts';
import { AclDialog } from './acl-dialog.tsx';
import { describeAcl, inWords } from './acl-words.ts';

const PAGE_OF: Partial<Record<Acl['resourceType'], (name: string) => string>> = {
  TOPIC: topicUrl,
  GROUP: groupUrl,
};

function Resource({ resourceType, resourceName, patternType }: Acl): JSX.Element {
  const isOne = patternType !== 'PREFIXED' && resourceName !== '*';
  return (
    <div class="row">
      <span class="muted">{inWords(resourceType)}</span>
      {resourceType !== 'CLUSTER' && (
        <Name text={resourceName} href={isOne ? PAGE_OF[resourceType]?.(resourceName) : undefined} />
      )}
      {patternType === 'PREFIXED' && <Badge>prefix</Badge>}
    </div>
  );
}

const COLUMNS: Column<Acl>[] = [
  {
    header: 'Principal',
    sortBy: ({ principal }) => principal,
    cell: ({ principal, host }) => (
      <>
        <Name text={principal} />
        {host !== '*' && (
          <span class="muted">
            {' '}
            from <Name text={host!} />
          </span>
        )}
      </>
    ),
  },
  {
    header: 'Permission',
    sortBy: ({ permission }) => permission!,
    cell: ({ permission }) => (
      <Badge tone={permission === 'DENY' ? 'danger' : 'ok'}>{permission!.toLowerCase()}</Badge>
    ),
  },
  { header: 'Operation', sortBy: ({ operation }) => operation, cell: ({ operation }) => inWords(operation) },
  { header: 'Resource', sortBy: (acl) => `${acl.resourceType} ${acl.resourceName}`, cell: Resource },
];

const NO_AUTHORIZER = 'The broker has no authorizer, so every client may do everything.';
const AUTHORIZER_SETTING = 'authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer';

function AclList({ acls, isEnforced }: { acls: Acl[]; isEnforced: boolean }): JSX.Element {
  const [filter, setFilter] = useUrlState('filter');
  const [isAdding, setAdding] = useState(false);
  const [doomed, setDoomed] = useState<Acl>();
  const remove: Column<Acl> = {
    header: 'Actions',
    kind: 'actions',
    cell: (acl) => (
      <IconButton
        icon={Trash2}
        label={`Delete the ACL that ${describeAcl(acl)}`}
        onClick={() => setDoomed(acl)}
      />
    ),
  };
  const matches = (acl: Acl): boolean =>
    filter.split(' ').every((word) => matchesFilter(word, ...Object.values(acl)));
  return (
    <>
      {!isEnforced && <Notice tone="warn">These ACLs are not enforced. {NO_AUTHORIZER}</Notice>}
      <div class="row">
        <FilterInput label="Filter ACLs" value={filter} onChange={setFilter} />
        <span class="grow" />
        {isEnforced && (
          <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
            Add ACLs
          </Button>
        )}
      </div>
      <div class="card access-table">
        <Table
          label="ACLs"
          columns={[...COLUMNS, isEnforced && remove]}
          rows={acls.filter(matches)}
          rowKey={(acl) => JSON.stringify(acl)}
          empty={
            acls.length > 0 ? (
              <Empty icon={SearchX} title="No ACL matches the filter" />
            ) : (
              <Empty icon={ShieldCheck} title="No ACLs yet">
                Only super users may use a resource that has no ACL, unless{' '}
                <code>allow.everyone.if.no.acl.found</code> is true.
              </Empty>
            )
          }
        />
      </div>
      {isAdding && <AclDialog onClose={() => setAdding(false)} />}
      {doomed && (
        <FormDialog
          destructive
          title={`Delete an ACL of ${doomed.principal}?`}
          submitLabel="Delete ACL"
          onSubmit={() =>
            call('POST /api/acls/delete', { body: { acls: [doomed] } }).then(() => 'Deleted the ACL.')
          }
          onClose={() => setDoomed(undefined)}
        >
          <p>The ACL {describeAcl(doomed)}. Connected clients are affected at once.</p>
        </FormDialog>
      )}
    </>
  );
}

export function Acls(): JSX.Element {
  return (
    <Loaded query={useApi('GET /api/acls', {})}>
      {({ acls, isEnforced }) =>
        isEnforced || acls.length > 0 ? (
          <AclList acls={acls} isEnforced={isEnforced} />
        ) : (
          <Card>
            <Empty
              icon={ShieldOff}
              title="ACLs are not enforced"
              action={
                <div class="access-setting">
                  <CodeBlock text={AUTHORIZER_SETTING} label="the setting" />
                </div>
              }
            >
              {NO_AUTHORIZER} To enforce ACLs, start it with this setting:
            </Empty>
          </Card>
        )
      }
    </Loaded>
  );
}
