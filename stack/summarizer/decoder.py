"""The LSTM decoder of the paper's section 4.

Shapes: B texts, T steps, M words to predict in all texts, D width, L layers, V vocabulary.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stack.summarizer.batch import Texts, places
from stack.summarizer.config import TrainConfig
from stack.summarizer.packed import send

State = list[tuple[Tensor, Tensor]]  # each layer's hidden state and cell


class Decoder(nn.Module):
    def __init__(self, config: TrainConfig, encoder_words_VD: Tensor) -> None:
        super().__init__()
        vocabulary, width = encoder_words_VD.shape
        self.words = nn.Embedding(vocabulary, width, _weight=encoder_words_VD.detach().clone())
        self.starts = nn.ModuleList(nn.Linear(width, width) for _ in range(config.decoder_layers - 1))
        self.reminder = nn.Linear(width, 2 * width) if config.conditioned else None
        self.lstm = nn.LSTM(width, width, config.decoder_layers)
        self.output = None if config.tied_words else nn.Linear(width, vocabulary, bias=False)
        self.bias = nn.Parameter(torch.zeros(vocabulary))
        if not config.tied_words:
            self.words.reset_parameters()
        # An index keeps unit vectors. This is how long they were, on average, when the decoder saw them.
        self.length: Tensor
        self.register_buffer("length", torch.tensor(width**0.5))

    def start(self, vectors_BD: Tensor) -> tuple[Tensor, Tensor | None]:
        """The layers' first hidden states, and what is added to each step's input and output."""
        if self.reminder:  # a mean is shorter than the vectors that training shows, and would decode blandly
            vectors_BD = F.rms_norm(vectors_BD, vectors_BD.shape[1:])
        hidden_LBD = torch.stack([vectors_BD, *(start(vectors_BD).relu() for start in self.starts)])
        return hidden_LBD, self.reminder(vectors_BD).unflatten(1, (2, -1)) if self.reminder else None

    def embed(self, ids: Tensor) -> Tensor:
        words = self.words(ids)
        return words if self.output else F.rms_norm(words, words.shape[-1:])  # the encoder's are very short

    def vocabulary(self, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        """The output layer's weight and bias, filled up with impossible words to a size that GPUs like."""
        weight_VD, fill = (self.output or self.words).weight, -len(self.bias) % 64
        return F.pad(weight_VD.to(dtype), (0, 0, 0, fill)), F.pad(self.bias.to(dtype), (0, fill), value=-1e4)

    def forward(self, vectors_BD: Tensor, texts: Texts, word_dropout: float = 0.0) -> Tensor:
        """The state after each token but a text's last, as MD. The vocabulary turns it into the next token.

        The texts are sorted by length and read in stretches of time, each without those that have ended.
        """
        device, steps_B = vectors_BD.device, texts.lengths - 1
        order = np.argsort(-steps_B, kind="stable")
        stretches, inputs, outputs = _stretches(texts, order)
        words = self.embed(send(texts.ids[inputs], device))
        if word_dropout:
            words = words * (torch.rand(len(words), 1, device=device) >= word_dropout)
        hidden_LBD, reminder_B2D = self.start(vectors_BD.index_select(0, send(order, device)))
        state, states = (hidden_LBD, torch.zeros_like(hidden_LBD)), []
        for (steps, alive), stretch in zip(
            stretches, words.split([t * b for t, b in stretches]), strict=True
        ):
            words_TBD = stretch.view(steps, alive, -1)
            if reminder_B2D is not None:
                words_TBD = words_TBD + reminder_B2D[:alive, 0]
            states_TBD, state = self.lstm(words_TBD, tuple(part[:, :alive].contiguous() for part in state))
            if reminder_B2D is not None:
                states_TBD = states_TBD + reminder_B2D[:alive, 1]
            states.append(states_TBD.flatten(0, 1))
        return torch.cat(states).index_select(0, send(outputs, device))

    def begin(self, vectors_BD: Tensor) -> tuple[State, Tensor | None]:
        """`start`, in the form that `step` takes."""
        hidden_LBD, reminder_B2D = self.start(vectors_BD)
        return [(hidden_BD, torch.zeros_like(hidden_BD)) for hidden_BD in hidden_LBD], reminder_B2D

    def step(self, ids_B: Tensor, state: State, reminder_B2D: Tensor | None) -> tuple[Tensor, State]:
        """Reads one token. For one step, cells are much quicker than nn.LSTM, which repacks its weights."""
        hidden_BD, after = self.embed(ids_B), []
        if reminder_B2D is not None:
            hidden_BD = hidden_BD + reminder_B2D[:, 0]
        for before, weights in zip(state, self.lstm.all_weights, strict=True):
            hidden_BD, cell_BD = torch.lstm_cell(hidden_BD, before, *weights)
            after.append((hidden_BD, cell_BD))
        return hidden_BD if reminder_B2D is None else hidden_BD + reminder_B2D[:, 1], after


def _stretches(texts: Texts, order: np.ndarray) -> tuple[list[tuple[int, int]], np.ndarray, np.ndarray]:
    """Each stretch's steps and texts; the token in each of their slots; and the slot of each real step."""
    steps_B, firsts_B = texts.lengths[order] - 1, (texts.lengths.cumsum() - texts.lengths)[order]
    stretches, tokens, real, time = [], [], [], 0
    while alive := int((steps_B > time).sum()):
        end = int(steps_B[(alive - 1) * 2 // 3])  # by then a third of them have ended
        times_T1 = np.arange(time, end)[:, None]
        tokens.append((firsts_B[:alive] + np.minimum(times_T1, steps_B[:alive])).ravel())
        real.append((times_T1 < steps_B[:alive]).ravel())
        stretches.append((end - time, alive))
        time = end
    inputs, slots = np.concatenate(tokens), np.flatnonzero(np.concatenate(real))
    return stretches, inputs, slots[inputs[slots].argsort()]


def next_ids(texts: Texts) -> np.ndarray:
    """The token that each of the decoder's states should predict."""
    return texts.ids[places(texts.lengths) > 0]
