import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

export interface Pointer {
  clientX: number;
  clientY: number;
}

export function Tooltip({ at, children }: { at: Pointer; children: ComponentChildren }): VNode {
  const GAP = 14;
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = ref.current;
    if (element === null) return undefined;
    const place = (pointer: number, size: number, room: number): string =>
      `${pointer + GAP + size < room ? pointer + GAP : Math.max(pointer - GAP - size, 0)}px`;
    const move = (): void => {
      element.style.left = place(at.clientX, element.offsetWidth, innerWidth);
      element.style.top = place(at.clientY, element.offsetHeight, innerHeight);
    };
    move();
    // Its stack may arrive later.
    const observer = new ResizeObserver(move);
    observer.observe(element);
    return () => observer.disconnect();
  });
  return (
    <div class="tooltip" role="tooltip" ref={ref}>
      {children}
    </div>
  );
}
