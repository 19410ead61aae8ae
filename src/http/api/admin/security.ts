/** The routes for ACLs and SCRAM users. */
import { createAcls, deleteAcls, listAcls } from '../../../admin/local/acls.ts';
import { deleteScramUser, listScramUsers, setScramUser } from '../../../admin/local/scram-users.ts';
import { AclPermissionType, AclResourceType, WILDCARD } from '../../../metadata/acls.ts';
import { MAX_ITERATIONS, MIN_ITERATIONS, SCRAM_MECHANISMS } from '../../../protocol/scram.ts';
import { Operation } from '../../../security/operations.ts';
import type { Router } from '../router.ts';
import { Done, z } from '../schemas.ts';
import { type AdminContext, namesOf } from './common.ts';

const MAX_ACLS_PER_REQUEST = 1000;

const Acl = z
  .strictObject({
    principal: z.string().openapi({ example: 'User:alice' }),
    resourceType: z.enum(namesOf(AclResourceType)),
    resourceName: z.string().describe('It is `kafka-cluster` for the cluster, and `*` for every name.'),
    patternType: z.enum(['LITERAL', 'PREFIXED']).default('LITERAL'),
    operation: z.enum(namesOf(Operation)),
    permission: z.enum(namesOf(AclPermissionType)).default('ALLOW'),
    host: z.string().default(WILDCARD),
  })
  .openapi('Acl');

const Acls = z.strictObject({ acls: z.array(Acl).max(MAX_ACLS_PER_REQUEST) });

const User = z.object({
  name: z.string(),
  credentials: z.array(z.object({ mechanism: z.string(), iterations: z.int() })),
});

const NewUser = z.strictObject({
  name: z.string(),
  password: z.string().min(1),
  mechanisms: z
    .array(z.enum(SCRAM_MECHANISMS.map(({ name }) => name)))
    .min(1)
    .optional()
    .describe("The default is both. The user's credential for any other mechanism is deleted."),
  iterations: z.int().min(MIN_ITERATIONS).max(MAX_ITERATIONS).optional(),
});

export function securityRoutes(router: Router, { use }: AdminContext): void {
  router.json(
    {
      name: 'listAcls',
      method: 'get',
      path: '/api/acls',
      summary: 'List the ACLs',
      response: z.object({
        isEnforced: z.boolean().describe('Whether the broker has an authorizer.'),
        acls: z.array(Acl),
      }),
    },
    () => use(listAcls),
  );
  router.json(
    {
      name: 'createAcls',
      method: 'post',
      path: '/api/acls',
      summary: 'Create ACLs',
      body: Acls,
      response: Done,
    },
    ({ body }) => use(async (view) => (await createAcls(view, body.acls), {})),
  );
  router.json(
    {
      name: 'deleteAcls',
      method: 'post',
      path: '/api/acls/delete',
      summary: 'Delete exactly these ACLs',
      body: Acls,
      response: z.object({ deleted: z.array(Acl) }),
    },
    ({ body }) => use(async (view) => ({ deleted: await deleteAcls(view, body.acls) })),
  );
  router.json(
    {
      name: 'listUsers',
      method: 'get',
      path: '/api/users',
      summary: 'List the SCRAM users',
      description: "The users in the broker's own settings are not listed, and cannot be changed.",
      response: z.object({ users: z.array(User) }),
    },
    () => use((view) => ({ users: listScramUsers(view) })),
  );
  router.json(
    {
      name: 'setUser',
      method: 'post',
      path: '/api/users',
      summary: 'Create a SCRAM user, or replace its password',
      body: NewUser,
      response: Done,
    },
    ({ body }) => use(async (view) => (await setScramUser(view, body), {})),
  );
  router.json(
    {
      name: 'deleteUser',
      method: 'delete',
      path: '/api/users',
      summary: 'Delete a SCRAM user',
      query: { name: z.string() },
      response: Done,
    },
    ({ query }) => use(async (view) => (await deleteScramUser(view, query.name), {})),
  );
}
