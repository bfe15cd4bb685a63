"""The default network: a small convolutional trunk, and three branches that start from matched filters."""

import numpy as np
import torch
from torch import Tensor, nn

from frbtriage.morphology.inputs import LAYOUT, N_BANDS, N_FINE, N_PIXELS

EMBEDDING_SIZE = 96
_STIR = 0.25
_CURVATURES = (2, 0.5, -0.8, -2, -3.2, -5, -8, -13, -22, -38, -65, -120, -260)


def _block(
    n_in: int, n_out: int, kernel: tuple[int, int], stride: tuple[int, int] = (1, 1), spread: int = 1
) -> nn.Module:
    padding = ((kernel[0] - 1) // 2, (kernel[1] - 1) // 2 * spread)
    convolution = nn.Conv2d(n_in, n_out, kernel, stride, padding, dilation=(1, spread), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(n_out), nn.ReLU(inplace=True))


def _dense(n_in: int, n_out: int) -> nn.Module:
    return nn.Sequential(nn.Linear(n_in, n_out, bias=False), nn.BatchNorm1d(n_out), nn.ReLU(inplace=True))


def _templates() -> Tensor:
    """Smooth spectra of every width and position, shaped (band, template)."""
    position = np.log2(1 + (np.arange(N_BANDS) + 0.5) / N_BANDS)
    shapes = np.array(
        [
            curvature * (position - 0.5) ** 2 + side * (4 + 1.1 * abs(curvature)) * position
            for curvature in _CURVATURES
            for side in np.linspace(-1, 1, 17)
        ]
    )
    shapes = np.exp(shapes - shapes.max(axis=1, keepdims=True))
    return torch.tensor(np.where(shapes > 1e-4, shapes, 0).T, dtype=torch.float32)


def _fourier() -> Tensor:
    """Cosines, then sines, with 2 to 128 periods across the band, finely spaced where periods are few."""
    periods = np.concatenate([np.arange(2, 32, 0.5), np.arange(32, 128)])
    angle = 2 * np.pi * np.outer(np.arange(N_FINE), periods) / N_FINE
    return torch.tensor(np.hstack([np.cos(angle), np.sin(angle)]) / N_FINE**0.5, dtype=torch.float32)


def _smoothing(size: int, sigma: float) -> Tensor:
    kernel = torch.exp(-0.5 * ((torch.arange(size)[:, None] - torch.arange(size)) / sigma) ** 2)
    return torch.where(kernel > 1e-4, kernel, 0) / kernel.sum(dim=0)


def _soft_log(values: Tensor) -> Tensor:
    return torch.sign(values) * torch.log(1 + values.abs())


def _stirred(values: Tensor) -> Tensor:
    """Swap a little of the noise for fresh noise, so that the network cannot learn its examples by heart."""
    fresh = torch.randn(values.shape[1] + len(values), device=values.device).unfold(0, values.shape[1], 1)[:-1]
    return (1 - _STIR**2) ** 0.5 * values + _STIR * fresh * (values != 0)


def _length(values: Tensor) -> Tensor:
    return torch.sqrt((values * values).sum(dim=-1, keepdim=True) + 1e-3)


def _pooled(features: Tensor) -> Tensor:
    return torch.cat([features.amax(dim=(2, 3)), features.mean(dim=(2, 3))], dim=1)


class CompactNetwork(nn.Module):
    """Maps `morphology.inputs.encode` to logits and an embedding.

    There is one logit per class, then one for whether a burst of several components is narrow-band, and last that
    of the second head: whether the emission is of random shape, and no ordinary burst.
    """

    templates: Tensor
    fourier: Tensor
    smooth_bands: Tensor
    smooth_fine: Tensor
    position: Tensor

    def __init__(self, n_classes: int) -> None:
        super().__init__()
        constants = {
            "templates": _templates(),
            "fourier": _fourier(),
            "smooth_bands": _smoothing(N_BANDS, 1.3),
            "smooth_fine": _smoothing(N_FINE, 20),
            "position": torch.linspace(0, 1, N_BANDS),
        }
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)

        self.picture = nn.Sequential(
            _block(3, 16, (4, 3), (4, 1)), _block(16, 32, (3, 3), (2, 2)), _block(32, 32, (3, 3)),
        )  # fmt: skip
        self.profiles = nn.Sequential(_block(8, 32, (1, 5)), _block(32, 32, (1, 5), (1, 2)))
        self.merge = _block(32 * 4 + 32, 64, (1, 3))
        self.near, self.wide = _block(64, 64, (1, 3)), _block(64, 64, (1, 5), (1, 2))
        self.far = nn.ModuleList([_block(64, 64, (1, 5), spread=1), _block(64, 64, (1, 5), spread=3)])
        self.fringes = nn.Sequential(_block(3, 16, (1, 7), (1, 2)), _block(16, 32, (1, 5), (1, 4)))
        self.periods = nn.Sequential(_dense(self.fourier.shape[1] // 2 + 1, 32), nn.Dropout(0.2))
        self.shape = nn.Sequential(
            _dense(2 * self.templates.shape[1] + 3 * N_BANDS + LAYOUT["context"], 96), nn.Dropout(0.1)
        )
        self.embed = nn.Sequential(_dense(128 + 64 + 32 + 96 + LAYOUT["context"], 192), _dense(192, EMBEDDING_SIZE))
        self.head = nn.Linear(EMBEDDING_SIZE, n_classes + 1)
        self.oddness = nn.Sequential(_dense(192 + 128, 48), nn.Linear(48, 1))

    def _time_series(self, image: Tensor, summed: Tensor, weight: Tensor) -> Tensor:
        """The matched profile, and how the spectrum's centre and width change along it."""
        lit = torch.relu(summed @ self.smooth_bands) * weight
        lit = lit / _length(lit)
        offset = self.position - (lit * lit * self.position).sum(dim=1, keepdim=True)
        tilt = lit * offset
        bend = tilt * offset
        bend = bend - lit * (bend * lit).sum(dim=1, keepdim=True)
        filters = torch.stack([lit, tilt * 30, bend * 300, weight], dim=1)
        return (filters / _length(filters)) @ image

    def _template_odds(self, spectra: Tensor, weight: Tensor) -> Tensor:
        """The likelihood of each template, softened for bright bursts, whose spectra no template fits exactly."""
        norms = torch.sqrt((weight * weight) @ (self.templates * self.templates) + 0.05)
        fit = torch.relu((spectra * weight[:, None]) @ self.templates / norms[:, None]) ** 2
        return 4 * torch.softmax(fit / (2 + fit.amax(dim=2, keepdim=True) / 150), dim=2).flatten(1)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(inputs.device.type, enabled=False):
            flat, weight, recorded, on_pulse, fine, fine_weight, context = inputs.split(list(LAYOUT.values()), dim=1)
            if self.training:
                flat, fine = _stirred(flat), _stirred(fine)
                context = context + 0.05 * torch.randn_like(context)
            image = flat.reshape(-1, N_BANDS, N_PIXELS)
            summed = (image @ (on_pulse / _length(on_pulse))[:, :, None])[:, :, 0]
            peak = torch.clamp(flat.amax(dim=1), min=6)[:, None, None]
            planes = [_soft_log(image * 0.5), image * (3 / peak), weight[:, :, None] * recorded[:, None]]
            picture = torch.stack(planes, dim=3).permute(0, 3, 1, 2)

            series = self._time_series(image, summed, weight)
            top = torch.clamp(series[:, :1].amax(dim=2, keepdim=True), min=5)
            rows = [_soft_log(series * 0.4), series[:, :2] * (3 / top), recorded[:, None], on_pulse[:, None]]
            profiles = torch.cat(rows, dim=1)[:, :, None]

            matched = fine.reshape(-1, N_BANDS, N_FINE // N_BANDS).sum(dim=2) * (N_BANDS / N_FINE) ** 0.5
            spectra = torch.stack([summed, matched], dim=1)
            shape = [self._template_odds(spectra, weight), (3 * spectra / _length(spectra)).flatten(1), weight, context]

            envelope = (fine * fine_weight) @ self.smooth_fine / ((fine_weight**2) @ self.smooth_fine + 0.02)
            ripple = fine - envelope * fine_weight
            level = torch.sqrt((fine * fine).mean(dim=1, keepdim=True) + 0.1)
            cosine, sine = ((ripple * fine_weight / level) @ self.fourier).chunk(2, dim=1)
            periods = torch.cat([torch.log(1 + cosine * cosine + sine * sine), torch.log(level)], dim=1)
            fringes = torch.stack([fine / level, envelope / level, fine_weight], dim=1)[:, :, None]

        # Frequency folds into the features, after which the network looks along time alone.
        bands = self.picture(picture).permute(0, 3, 2, 1).reshape(-1, 1, N_PIXELS // 2, 32 * 4).permute(0, 3, 1, 2)
        along = self.merge(torch.cat([bands, self.profiles(profiles)], dim=1))
        along = self.wide(along + self.near(along))
        for block in self.far:
            along = along + block(along)
        found = [_pooled(along), _pooled(self.fringes(fringes)), self.periods(periods), self.shape(torch.cat(shape, 1))]
        mixed = self.embed[0](torch.cat([*found, context.to(found[0].dtype)], dim=1))
        embedding = self.embed[1](mixed)
        return torch.cat([self.head(embedding), self.oddness(torch.cat([mixed, found[0]], dim=1))], dim=1), embedding
