import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { queries } from "./data/client.ts";
import { App } from "./shell/app.tsx";
import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/context.css";
import "./styles/timeline.css";
import "./styles/conversation.css";
import "./styles/overview.css";
import "./styles/diff.css";

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
