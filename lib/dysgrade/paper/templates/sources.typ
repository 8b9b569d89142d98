// What the fixed text cites. Each study adds the citation of its corpus.

#let sources = (
  schu: [Schu et al. arXiv:2211.08833.],
  aaf: [Surya-Hariharan. _Acoustic-Aware Fusion Architecture for Dysarthria Classification._
    GitHub repository; code at commit 276c808, executed notebook at 85f457d.],
  uaspeech: [H. Kim, M. Hasegawa-Johnson, A. Perlman, J. Gunderson, T. Huang, K. Watkin and
    S. Frame. _Dysarthric Speech Database for Universal Access Research._ Interspeech, 2008.],
  hyb: [S. Cioffi, E. Di Nardo and A. Ciaramella. _Hybrid Feature Fusion and Ensemble Learning for
    Dysarthria Severity Classification in ALS Patients._ AIPHEA2026, IJCNN, 2026. Described at GitHub, SimoneCff/Hyb-DysNet.],
  pathbench: [PathBench. arXiv:2603.08097.],
)
#let source(key) = [\[#(sources.keys().position(name => name == key) + 1)\]]
