"""Writing with the decoder: summaries for the training loss, and text for a reader.

Shapes: S summaries, K beams, T steps, D width, V vocabulary.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from stack.summarizer.batch import Texts
from stack.summarizer.decoder import Decoder

NGRAM = 3  # no run of so many tokens is written twice
NUCLEUS = 0.9  # sampling draws among the likeliest words that have this much probability together


def gumbel_noise(seeds_S: np.ndarray, steps: int, vocabulary: int, device: torch.device) -> Tensor:
    """As STV. The largest of logits plus this noise is a sample from their softmax."""
    noise_STV = torch.empty(len(seeds_S), steps, vocabulary, device=device)
    for noise_TV, seed in zip(noise_STV, seeds_S.tolist(), strict=True):
        noise_TV.uniform_(1e-20, 1 - 1e-7, generator=torch.Generator(device).manual_seed(seed))
    return noise_STV.log_().neg_().log_().neg_()


class Sampler:
    """Chooses the words of the training summaries, with no gradient.

    The loop is thousands of tiny kernels, so on a GPU it is recorded once and replayed as a CUDA graph.
    """

    def __init__(self, decoder: Decoder, start: int, end: int) -> None:
        self.decoder, self.start, self.end = decoder, start, end
        self._graphs: dict[tuple, tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor]] = {}

    @torch.no_grad()
    def __call__(self, vectors_SD: Tensor, noise_STV: Tensor, weight_VD: Tensor, bias_V: Tensor) -> Texts:
        """Each summary runs from the start token to its first end token, which the last step must be."""
        run = self._replay if vectors_SD.is_cuda else self._loop
        ids_ST = run(vectors_SD, noise_STV, weight_VD, bias_V).cpu().numpy()
        ids_ST[:, -1] = self.end
        lengths_S = (ids_ST == self.end).argmax(axis=1) + 2
        ids_ST = np.pad(ids_ST, ((0, 0), (1, 0)), constant_values=self.start)
        return Texts(ids_ST[np.arange(ids_ST.shape[1]) < lengths_S[:, None]], lengths_S)

    def _loop(self, vectors_SD: Tensor, noise_STV: Tensor, weight_VD: Tensor, bias_V: Tensor) -> Tensor:
        state, reminder = self.decoder.begin(vectors_SD)
        ids = [torch.full((len(vectors_SD),), self.start, device=vectors_SD.device)]
        for noise_SV in noise_STV.unbind(dim=1):
            hidden_SD, state = self.decoder.step(ids[-1], state, reminder)
            ids.append((F.linear(hidden_SD.to(weight_VD.dtype), weight_VD, bias_V) + noise_SV).argmax(dim=1))
        return torch.stack(ids[1:], dim=1)

    def _replay(self, *inputs: Tensor) -> Tensor:
        kind = tuple((tensor.shape, tensor.dtype) for tensor in inputs)
        if kind not in self._graphs:
            graph, fixed = torch.cuda.CUDAGraph(), [tensor.clone() for tensor in inputs]
            self._loop(*fixed)  # libraries set themselves up on first use, which can't be recorded
            with torch.cuda.graph(graph, capture_error_mode="thread_local"):  # NCCL's threads go on meanwhile
                self._graphs[kind] = graph, fixed, self._loop(*fixed)
        graph, fixed, ids_ST = self._graphs[kind]
        for slot, tensor in zip(fixed, inputs, strict=True):
            slot.copy_(tensor)
        graph.replay()
        return ids_ST


def write(
    decoder: Decoder,
    vector_D: Tensor,
    *,
    start: int,
    end: int,
    banned: list[int],
    max_tokens: int,
    beams: int,
    temperature: float,
    seed: int,
) -> list[int]:
    """Beam search; or, at a temperature above 0, one seeded sample. Returns the words, as token ids."""
    random = torch.Generator().manual_seed(seed)
    weight_VD, device = (decoder.output or decoder.words).weight, vector_D.device
    state, reminder = decoder.begin(vector_D[None])
    texts, scores_K, finished = [[start]], torch.zeros(1), []
    for length in range(1, max_tokens + 1):
        hidden_KD, state = decoder.step(
            torch.tensor([text[-1] for text in texts], device=device), state, reminder
        )
        words_KV = F.linear(hidden_KD, weight_VD, decoder.bias).log_softmax(dim=1).cpu()
        for words_V, text in zip(words_KV, texts, strict=True):
            words_V[[*banned, *_repeats(text), *([end] if length == 1 else [])]] = -torch.inf
        totals = (scores_K[:, None] + words_KV).flatten()
        chosen = (
            [_sample(words_KV[0] / temperature, random)] if temperature else totals.topk(beams)[1].tolist()
        )
        going = []
        for choice in chosen:
            beam, word = divmod(choice, words_KV.shape[1])
            if word == end:
                finished.append((totals[choice].item() / length, texts[beam]))
            else:
                going.append((choice, beam, [*texts[beam], word]))
        if not going:
            break
        choices, kept, texts = map(list, zip(*going, strict=True))
        beams, scores_K, state = len(going), totals[choices], [(h[kept], c[kept]) for h, c in state]
    return (max(finished)[1] if finished else texts[0])[1:]


def _repeats(text: list[int]) -> list[int]:
    """The words that would complete an n-gram that the text already has."""
    tail = text[1 - NGRAM :]
    return [text[i] for i in range(NGRAM - 1, len(text)) if text[i - NGRAM + 1 : i] == tail]


def _sample(logits_V: Tensor, random: torch.Generator) -> int:
    shares_V, words_V = logits_V.softmax(dim=0).sort(descending=True)
    shares_V[shares_V.cumsum(dim=0) - shares_V >= NUCLEUS] = 0
    return int(words_V[torch.multinomial(shares_V, 1, generator=random)])
