import { useVirtualizer } from '@tanstack/react-virtual';
import { useCallback, useEffect, useLayoutEffect, useRef, useState, type ReactNode } from 'react';
import { Button } from './button';
import { t } from './text';

interface FeedProps<Item> {
  label: string;
  items: Item[];
  /** Must keep its identity between renders. */
  keyOf: (item: Item) => string;
  /** Opens at the end, and stays there as rows come and grow, until the reader scrolls up. */
  follows?: boolean;
  /** Called when the top comes near, for a list that is read backwards. */
  onEarlier?: () => void;
  /**
   * The row that arrived last. One of the reader's own is brought into view, and so are those after it, until the reader
   * scrolls. For any other that is out of sight, a button offers that.
   */
  news?: { key: string; isOwn: boolean };
  children: (item: Item) => ReactNode;
}

const PADDING_PX = 16;
const NEAR_END_PX = 60;
const NEAR_START_PX = 400;

/** A long list whose rows differ in height. Only those in view are drawn. */
export function Feed<Item>({ label, items, keyOf, follows = false, onEarlier, news, children }: FeedProps<Item>) {
  const scroller = useRef<HTMLDivElement>(null);
  const isPinned = useRef(follows);
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => keyOf(items[index]!), [items, keyOf]),
    estimateSize: () => 48,
    overscan: 6,
    paddingStart: PADDING_PX,
    paddingEnd: PADDING_PX,
    anchorTo: onEarlier ? 'end' : 'start',
  });
  const rows = virtualizer.getVirtualItems();
  const height = virtualizer.getTotalSize();

  const lastTop = useRef(0);
  useLayoutEffect(() => {
    if (!isPinned.current) return;
    scroller.current!.scrollTop = height;
    lastTop.current = scroller.current!.scrollTop;
  }, [height]);

  // Goes by the element itself, since the rows can be drawn before or after the scroll event that they follow.
  const readBack = useCallback(() => {
    if (scroller.current!.scrollTop < NEAR_START_PX) onEarlier?.();
  }, [onEarlier]);
  useEffect(readBack, [readBack]);

  const newsIndex = news ? items.findIndex((item) => keyOf(item) === news.key) : -1;
  const { start: newsStart, end: newsEnd } = virtualizer.measurementsCache[newsIndex] ?? {};
  const [isFollowingNews, setFollowingNews] = useState(false);
  const [heard, setHeard] = useState<{ key?: string; isOwn?: boolean; isSeen?: boolean }>({});
  const { range } = virtualizer;
  if (news?.key !== heard.key || news?.isOwn !== heard.isOwn) {
    setHeard({ ...news });
    if (news?.isOwn) setFollowingNews(true);
  } else if (!heard.isSeen && range && newsIndex >= range.startIndex && newsIndex <= range.endIndex) {
    setHeard({ ...heard, isSeen: true });
  }
  // It runs again whenever the row moves or grows, as the rows on the way are measured only once they are drawn.
  useLayoutEffect(() => {
    if (!isFollowingNews || newsStart === undefined || newsEnd === undefined) return;
    const { scrollTop, clientHeight } = scroller.current!;
    scroller.current!.scrollTop = Math.min(newsStart, Math.max(scrollTop, newsEnd + PADDING_PX - clientHeight));
  }, [isFollowingNews, newsStart, newsEnd]);
  const letGo = () => setFollowingNews(false);

  function noteScroll(): void {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current!;
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) isPinned.current = follows;
    else if (scrollTop < lastTop.current) isPinned.current = false;
    lastTop.current = scrollTop;
    readBack();
  }

  return (
    <>
      <div
        ref={scroller}
        role="region"
        aria-label={label}
        tabIndex={0}
        onScroll={noteScroll}
        onWheel={letGo}
        onPointerDown={letGo}
        onKeyDown={letGo}
        className="min-h-0 flex-1 overflow-y-auto -outline-offset-2 contain-strict [overflow-anchor:none]"
      >
        <div className="relative mx-auto max-w-3xl" style={{ height }}>
          {rows.map(({ key, index, start }) => (
            <div
              key={key}
              ref={virtualizer.measureElement}
              data-index={index}
              className="absolute inset-x-0 px-4 sm:px-8"
              style={{ top: start }}
            >
              {children(items[index]!)}
            </div>
          ))}
        </div>
      </div>
      {newsIndex >= 0 && !heard.isSeen && !isFollowingNews && (
        <div role="status" className="relative">
          <Button
            variant="primary"
            className="absolute bottom-2 left-1/2 -translate-x-1/2 shadow-float"
            onClick={() => setFollowingNews(true)}
          >
            {t.showNews}
          </Button>
        </div>
      )}
    </>
  );
}
