/**
 * Declares the API's routes. A route's schemas check its input, give its handler its types, and describe it in the
 * OpenAPI file. A handler returns the response's JSON, or throws a UserError.
 *
 * A topic's name may be part of a path. A name that can hold any character, such as a group id, goes in the query or
 * the body, because clients rewrite the path segments `.` and `..` even when they are escaped.
 */
import { type OpenAPIHono, type RouteConfig } from '@hono/zod-openapi';
import type { Context } from 'hono';
import type { startWithKit } from '../../testing/kit.ts';
import { type Exchange, JSON_TYPE } from '../exchange.ts';
import { encodeEvents, EVENT_STREAM_TYPE, type ServerEvent } from './event-stream.ts';
import { checkInput, readBody } from './input.ts';
import { ErrorBody, z } from './schemas.ts';

/** The broker or the cluster that the API serves. */
export type ApiContext = Awaited<ReturnType<typeof startWithKit>>;

export interface Bindings {
  readonly exchange: Exchange;
  /** An event route sets this, and the server then sends it as the response's body. */
  chunks?: AsyncIterable<Uint8Array>;
}

type Shape = Record<string, z.ZodType>;

interface Route<Params extends Shape, Query extends Shape, Body extends z.ZodType, Output extends z.ZodType> {
  /** The operation's id in OpenAPI, which generated clients use as the method's name: `describeBroker`. */
  readonly name: string;
  /** A GET must change nothing. */
  readonly method: 'get' | 'post' | 'put' | 'patch' | 'delete';
  /** The whole path, with its parameters in braces: `/api/topics/{topic}`. */
  readonly path: `/api/${string}`;
  readonly summary: string;
  readonly description?: string;
  readonly params?: Params;
  /** A parameter that is not listed here is refused. */
  readonly query?: Query;
  /** Use `z.strictObject`, so that a misspelt field is refused. A request without a body has the body `{}`. */
  readonly body?: Body;
  /** The schema of the response, or of each event's data. */
  readonly response: Output;
}

export interface Input<Params extends Shape, Query extends Shape, Body extends z.ZodType> {
  readonly params: z.output<z.ZodObject<Params>>;
  readonly query: z.output<z.ZodObject<Query>>;
  readonly body: z.output<Body>;
  /** The body as it was sent, for a route that needs the digits of numbers that `JSON.parse` rounds. */
  readonly bodyText: string;
  /** Aborts when the client has gone. Work that can take long, such as a wait, must end then. */
  readonly signal: AbortSignal;
  /** The Last-Event-ID header, which a browser sends when it reconnects to an event stream. */
  readonly lastEventId: number | undefined;
}

type DeepReadonly<T> = unknown extends T ? unknown : { readonly [Key in keyof T]: DeepReadonly<T[Key]> };
type Result<Output extends z.ZodType> = DeepReadonly<z.output<Output>>;
type AnyRoute = Route<Shape, Shape, z.ZodType, z.ZodType>;
type HonoContext = Context<{ Bindings: Bindings }>;

export class Router {
  readonly #app: OpenAPIHono<{ Bindings: Bindings }>;
  readonly #tag: string;

  /** `tag` is the heading of these routes in the OpenAPI file. */
  constructor(app: OpenAPIHono<{ Bindings: Bindings }>, tag: string) {
    this.#app = app;
    this.#tag = tag;
  }

  /** Adds a route that answers with JSON. */
  json<Params extends Shape, Query extends Shape, Body extends z.ZodType, Output extends z.ZodType>(
    route: Route<Params, Query, Body, Output>,
    handler: (input: Input<Params, Query, Body>) => Result<Output> | Promise<Result<Output>>,
  ): void {
    this.#add(route, JSON_TYPE, async (input, context) =>
      context.body(JSON.stringify(await handler(input as never)), 200, { 'content-type': JSON_TYPE }),
    );
  }

  /**
   * Adds a GET route that answers with server-sent events. An error that the handler throws before it returns its
   * generator is sent as an ordinary JSON error. The generator must end when the signal aborts.
   */
  events<Params extends Shape, Query extends Shape, Output extends z.ZodType>(
    route: Omit<Route<Params, Query, z.ZodType, Output>, 'method' | 'body'>,
    handler: (
      input: Input<Params, Query, z.ZodUndefined>,
    ) => AsyncIterable<ServerEvent<Result<Output>>> | Promise<AsyncIterable<ServerEvent<Result<Output>>>>,
  ): void {
    this.#add({ ...route, method: 'get' }, EVENT_STREAM_TYPE, async (input, context) => {
      context.env.chunks = encodeEvents(await handler(input as never));
      return context.body(null, 200, { 'content-type': EVENT_STREAM_TYPE });
    });
  }

  /** Adds a GET route that answers with a file, whose chunks are produced only as fast as the client takes them. */
  download<Params extends Shape, Query extends Shape>(
    route: Omit<Route<Params, Query, z.ZodType, z.ZodType>, 'method' | 'body' | 'response'>,
    contentType: string,
    handler: (input: Input<Params, Query, z.ZodUndefined>) => AsyncIterable<Uint8Array>,
  ): void {
    const response = z.string().openapi({ format: 'binary' });
    this.#add({ ...route, method: 'get', response }, contentType, async (input, context) => {
      context.env.chunks = handler(input as never);
      return context.body(null, 200, { 'content-type': contentType });
    });
  }

  #add(
    route: AnyRoute,
    responseType: string,
    respond: (input: Input<Shape, Shape, z.ZodType>, context: HonoContext) => Promise<Response>,
  ): void {
    const { name, method, path, summary, description, body, response } = route;
    const [params, query] = [z.object(route.params ?? {}), z.strictObject(route.query ?? {})];
    const request: RouteConfig['request'] = { params, query };
    if (body)
      request.body = { required: !body.safeParse({}).success, content: { [JSON_TYPE]: { schema: body } } };
    this.#app.openAPIRegistry.registerPath({
      operationId: name,
      tags: [this.#tag],
      method,
      path,
      summary,
      description,
      request,
      responses: {
        200: { description: 'Success.', content: { [responseType]: { schema: response } } },
        default: { description: 'An error.', content: { [JSON_TYPE]: { schema: ErrorBody } } },
      },
    });
    this.#app.on(method, path.replace(/\{(\w+)\}/g, ':$1'), async (context: HonoContext) => {
      const { req, env } = context;
      const given = Object.entries(req.queries()).map(([key, all]) => [key, all.length === 1 ? all[0] : all]);
      const lastEventId = String(env.exchange.request.headers['last-event-id']);
      const input = {
        params: checkInput('path', params, req.param()),
        query: checkInput('query', query, Object.fromEntries(given)),
        ...(await readBody(env.exchange, body ?? z.strictObject({}))),
        signal: env.exchange.signal,
        lastEventId: /^\d{1,15}$/.test(lastEventId) ? Number(lastEventId) : undefined,
      };
      return respond(input, context);
    });
  }
}
