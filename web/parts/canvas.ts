import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

import { usePage } from '../page';

export interface Viewport {
  top: number;
  width: number;
  height: number;
}

/** The visible part of an element, as it is resized and scrolled. */
export function useViewport(): [RefObject<HTMLDivElement | null>, Viewport] {
  const ref = useRef<HTMLDivElement>(null);
  const [viewport, setViewport] = useState({ top: 0, width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (element === null) return undefined;
    const measure = (): void =>
      setViewport({
        top: element.scrollTop,
        width: element.clientWidth,
        height: element.clientHeight,
      });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener('scroll', measure);
    measure();
    return () => observer.disconnect();
  }, []);
  return [ref, viewport];
}

/** Scrolls no further than it takes to show the stretch. */
export function reveal(element: HTMLElement | null, top: number, bottom: number): void {
  if (element === null) return;
  element.scrollTop = Math.min(Math.max(element.scrollTop, bottom - element.clientHeight), top);
}

export interface Surface {
  context: CanvasRenderingContext2D;
  width: number;
  height: number;
  /** The value of one of the theme's custom properties. */
  colour: (name: string) => string;
}

/** Draws in CSS pixels, whenever the size, the theme or one of `inputs` changes. */
export function useCanvas(
  width: number,
  height: number,
  draw: (surface: Surface) => void,
  inputs: unknown[],
): RefObject<HTMLCanvasElement | null> {
  const ref = useRef<HTMLCanvasElement>(null);
  const { isDark } = usePage();
  useLayoutEffect(() => {
    const canvas = ref.current;
    const context = canvas?.getContext('2d');
    if (!canvas || !context || width <= 0 || height <= 0) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    context.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    context.font = `12px ${style.fontFamily}`;
    context.textBaseline = 'middle';
    draw({ context, width, height, colour: (name) => style.getPropertyValue(`--${name}`) });
  }, [width, height, isDark, devicePixelRatio, ...inputs]);
  return ref;
}

/** As much of the text as fits. A C++ name loses its outer scopes before its end. */
export function fitText(context: CanvasRenderingContext2D, text: string, width: number): string {
  const NARROWEST = 20;
  if (width < NARROWEST) return '';
  let shown = text.slice(0, width);
  while (context.measureText(shown).width > width && shown.includes('::')) {
    shown = `…${shown.slice(shown.indexOf('::') + 2)}`;
  }
  const full = context.measureText(shown).width;
  if (full <= width) return shown;
  const start = shown.replace(/^…/, '').slice(0, Math.max((shown.length * width) / full - 2, 0));
  return start.length < 2 ? '' : `${start}…`;
}

export function pointIn(element: Element, event: MouseEvent): { x: number; y: number } {
  const box = element.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}
