import type { Client } from '@retinue/client/client';
import { NetworkError } from '@retinue/client/transport';
import { hasCode, kindOf, RetinueError } from '@retinue/contracts/errors';
import { allPages } from '@retinue/contracts/pages';
import { infiniteQueryOptions, keepPreviousData, QueryClient, queryOptions, useInfiniteQuery, useSuspenseQuery, type InfiniteData, type QueryKey } from '@tanstack/react-query';
import { useEffect, useMemo, useSyncExternalStore } from 'react';
import { createStore } from '../store';
import { api } from './session';
import { isStaleAfter, STALE_AFTER, type ReadName } from './staleness';

type OperationName = keyof Client & ReadName;
type InputFor<Name extends OperationName> = NonNullable<Parameters<Client[Name]>[0]>;
type OutputFor<Name extends OperationName> = Awaited<ReturnType<Client[Name]>>;
type PagedName = { [Name in OperationName]: OutputFor<Name> extends { next_cursor: unknown } ? Name : never }[OperationName];
type ItemOf<Name extends PagedName> = OutputFor<Name> extends { items: (infer Item)[] } ? Item : never;
type PageOf<Name extends PagedName> = { items: ItemOf<Name>[]; next_cursor: string | null; total?: number };

export const isPassing = (error: Error): boolean => error instanceof NetworkError || hasCode(error, 'unavailable');

/** Long enough that the parts of one page share a read. */
const FRESH_ELSEWHERE_MS = 2_000;

/** A key is an operation's name and its input. The live stream says what has gone stale, so little expires by age. */
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { staleTime: ({ queryKey: [name] }) => (STALE_AFTER[name] === 'elsewhere' ? FRESH_ELSEWHERE_MS : Infinity), networkMode: 'always', retry: (failures, error) => isPassing(error) && failures < 1 },
    mutations: { networkMode: 'always', gcTime: 0 },
  },
});

const invoke = <Output>(name: OperationName, input: object, signal: AbortSignal) =>
  (api[name] as (input: object, signal: AbortSignal) => Promise<Output>)(input, signal);

export const read = <Name extends OperationName>(name: Name, input: InputFor<Name>) =>
  queryOptions({ queryKey: [name, input], queryFn: ({ signal }) => invoke<OutputFor<Name>>(name, input, signal) });

/** Every item of a list that is small by nature. */
export const readAll = <Name extends PagedName>(name: Name, input: InputFor<Name>) =>
  queryOptions({
    queryKey: [name, input, 'all'],
    queryFn: ({ signal }) => allPages((paging) => invoke<PageOf<Name>>(name, { ...input, ...paging }, signal)),
  });

/** The first page is small, to show quickly, and the later ones large, to keep ahead of scrolling. */
export const readPages = <Name extends PagedName>(name: Name, input: InputFor<Name>) =>
  infiniteQueryOptions({
    queryKey: [name, input, 'pages'],
    initialPageParam: undefined as string | undefined,
    queryFn: ({ pageParam: cursor, signal }) => invoke<PageOf<Name>>(name, { ...input, cursor, limit: cursor ? 250 : 130 }, signal),
    getNextPageParam: ({ next_cursor }) => next_cursor,
  });

export interface Pages<Item> {
  items: Item[] | undefined;
  total?: number;
  /** Undefined at the end, and while a page is on its way. */
  more?: () => void;
  error: Error | null;
  refetch: () => unknown;
}

export function usePages<Name extends PagedName>(name: Name, input: InputFor<Name>): Pages<ItemOf<Name>> {
  const options = readPages(name, input);
  const { data, error, refetch, hasNextPage, isFetching, fetchNextPage } = useInfiniteQuery({ ...options, placeholderData: keepPreviousData });
  const key = JSON.stringify(options.queryKey);
  // Otherwise coming back to a long list would read all of it again.
  useEffect(() => () => keepFirstPage(JSON.parse(key) as QueryKey), [key]);
  const items = useMemo(() => data && [...new Map(data.pages.flatMap((page) => page.items).map((item, index) => [(item as { id?: string }).id ?? index, item])).values()], [data]);
  const more = hasNextPage && !isFetching && !error ? () => void fetchNextPage() : undefined;
  return { items, total: data?.pages[0]?.total, more, error, refetch };
}

function keepFirstPage(queryKey: QueryKey): void {
  const query = queryClient.getQueryCache().find<InfiniteData<unknown>>({ queryKey });
  const data = query?.state.data;
  if (data && data.pages.length > 1) query.setState({ data: { pages: data.pages.slice(0, 1), pageParams: data.pageParams.slice(0, 1) } });
}

/** How many forms on the page hold text that has not been saved. */
export const unsavedForms = createStore(0);

/**
 * Suspends until there is data, and leaves a failure to the route. Having been deleted since counts as one, once no
 * unsaved text would go with the page. Losing the whole workspace does not: the live stream ends the page then.
 */
export function useData<Data, Key extends QueryKey>(options: Parameters<typeof useSuspenseQuery<Data, Error, Data, Key>>[0]): Data {
  const query = useSuspenseQuery(options);
  const { data, error } = query;
  const isGone = error instanceof RetinueError && kindOf(error.code).http === 404 && error.code !== 'workspace_not_found';
  const isSpared = useSyncExternalStore(unsavedForms.subscribe, () => isGone && unsavedForms.get() > 0);
  // What was out of reach may be back, and is read again when its page next opens.
  if (isGone && !isSpared && !query.isFetching) throw error;
  return data;
}

export const repeatInterrupted = (): Promise<void> =>
  queryClient.invalidateQueries({ predicate: ({ state: { error } }) => error !== null && isPassing(error) }, { cancelRefetch: false });

export const refreshAll = (): Promise<void> =>
  queryClient.invalidateQueries({ predicate: ({ queryKey: [name] }) => isStaleAfter(name, 'reset') });
